import { Module, type DynamicModule } from '@nestjs/common';
import { ProblemsModule, RoutesModule, type Problems } from '#service';
import { AccessModule } from './access/index.js';
import { AgentsModule } from './agents/index.js';
import { CoreModule, type Opened } from './core.module.js';
import { ErasureModule } from './erasure/erasure.module.js';
import { InboxModule } from './inbox/index.js';
import { McpModule } from './mcp/mcp.module.js';
import { OperationsModule } from './operations/operations.module.js';
import { PeopleModule } from './people/index.js';
import { WebModule } from './web/index.js';

@Module({
  imports: [
    RoutesModule.guardedBy(AccessModule),
    // What agents use.
    AgentsModule,
    McpModule,

    // What people use.
    PeopleModule,
    InboxModule,
    WebModule,

    // What operators use.
    OperationsModule,
    ErasureModule,
  ],
})
export class AppModule {
  static around(opened: Opened, problems: Problems): DynamicModule {
    return { module: AppModule, imports: [CoreModule.around(opened), ProblemsModule.around(problems)] };
  }
}
