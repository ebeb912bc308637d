import { Module, type DynamicModule } from '@nestjs/common';
import { CqrsModule } from '@nestjs/cqrs';
import { ProblemsModule, RoutesModule, type Problems } from '#service';
import { AccessModule } from './access/index.js';
import { HealthModule } from './adapters/health/index.js';
import { KafkaModule } from './adapters/kafka/index.js';
import { MetricsModule } from './adapters/metrics/index.js';
import { CoreModule, type Opened } from './core.module.js';
import { BudgetsModule } from './features/budgets/index.js';
import { BundlesModule } from './features/bundles/index.js';
import { ConsoleModule } from './features/console/index.js';
import { CoopModule } from './features/coop/index.js';
import { DiscoveryModule } from './features/discovery/index.js';
import { ErasureModule } from './features/erasure/index.js';
import { FeedModule } from './features/feed/index.js';
import { FindingsModule } from './features/findings/index.js';
import { IngestModule } from './features/ingest/index.js';
import { RecordsModule } from './features/records/index.js';
import { RegistryModule } from './features/registry/index.js';
import { StatusModule } from './features/status/index.js';
import { TransparencyModule } from './features/transparency/index.js';
import { WebhooksModule } from './features/webhooks/index.js';

@Module({
  imports: [
    CqrsModule.forRoot(),
    IngestModule,
    BudgetsModule,
    StatusModule,
    FeedModule,
    KafkaModule,
    HealthModule,
    MetricsModule,
    RecordsModule,
    BundlesModule,
    FindingsModule,
    CoopModule,
    ErasureModule,
    ConsoleModule,
    RegistryModule,
    RoutesModule.guardedBy(AccessModule),
    TransparencyModule,
    WebhooksModule,
    DiscoveryModule,
  ],
})
export class AppModule {
  static around(opened: Opened, problems: Problems): DynamicModule {
    return { module: AppModule, imports: [CoreModule.around(opened), ProblemsModule.around(problems)] };
  }
}
