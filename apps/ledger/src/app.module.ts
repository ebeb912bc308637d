import { Module, type DynamicModule } from '@nestjs/common';
import { CqrsModule } from '@nestjs/cqrs';
import { AccessModule } from './access/access.module.js';
import { AuditModule } from './audit/audit.module.js';
import { ConsoleModule } from './console/console.controller.js';
import { CoopModule } from './coop/coop.module.js';
import { FeedModule } from './feed/feed.module.js';
import { HealthModule } from './health/health.module.js';
import type { Problems } from './http/problem.js';
import { ProblemsModule } from './http/problems.module.js';
import { IngestModule } from './ingest/ingest.module.js';
import { KafkaModule } from './kafka/kafka.module.js';
import { LogModule, type Core } from './log/log.module.js';
import { MetaModule } from './meta/meta.module.js';
import { RegistryModule } from './registry/registry.module.js';
import { StatusModule } from './status/status.module.js';
import { TransparencyModule } from './transparency/transparency.module.js';

@Module({
  imports: [
    CqrsModule.forRoot(),
    IngestModule,
    StatusModule,
    FeedModule,
    KafkaModule,
    HealthModule,
    AuditModule,
    CoopModule,
    ConsoleModule,
    RegistryModule,
    AccessModule,
    TransparencyModule,
    MetaModule,
  ],
})
export class AppModule {
  static around(core: Core, problems: Problems): DynamicModule {
    return { module: AppModule, imports: [LogModule.around(core), ProblemsModule.around(problems)] };
  }
}
