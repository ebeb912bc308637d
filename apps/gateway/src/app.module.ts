import { Module, type DynamicModule } from '@nestjs/common';
import { ProblemsModule, RoutesModule } from '#service';
import { AccessModule } from './access/access.module.js';
import type { Core } from './core/core.js';
import { CoreModule } from './core/core.module.js';
import { McpModule } from './mcp/mcp.module.js';
import { OperationsModule } from './operations/operations.module.js';

/** The gateway's own routes. Those of the config are served in front of it: see `http/front.ts`. */
@Module({ imports: [RoutesModule.guardedBy(AccessModule), OperationsModule] })
export class AppModule {
  static around(core: Core): DynamicModule {
    const imports = [CoreModule.around(core), ProblemsModule.around(core.problems)];
    return { module: AppModule, imports: core.config.mcp ? [...imports, McpModule] : imports };
  }
}
