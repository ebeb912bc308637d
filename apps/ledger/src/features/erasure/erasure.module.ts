import { Module } from '@nestjs/common';
import { CoopModule } from '../coop/index.js';
import { FindingsModule } from '../findings/index.js';
import { WebhooksModule } from '../webhooks/index.js';
import { EraseSessionHandler } from './erase-session.command.js';
import { EraseHandler } from './erase.command.js';
import { ErasureMetrics } from './erasure-metrics.js';
import { ErasureTasks } from './erasure-tasks.js';
import { ErasureController } from './erasure.controller.js';
import { Erasures } from './erasures.js';
import { HoldStore } from './holds/hold-store.js';
import { HoldsController } from './holds/holds.controller.js';
import { PlaceHoldHandler } from './holds/place-hold.command.js';
import { ListErasedIdsHandler } from './list-erased-ids.query.js';
import { CitedSessions } from './plan/cited-sessions.js';
import { Planner } from './plan/planner.js';
import { Eraser } from './queue/eraser.js';
import { ErasureQueue } from './queue/erasure-queue.js';
import { Recovery } from './recovery.js';
import { Retention } from './retention.js';

@Module({
  imports: [CoopModule, FindingsModule, WebhooksModule],
  controllers: [ErasureController, HoldsController],
  providers: [
    CitedSessions,
    EraseHandler,
    Eraser,
    EraseSessionHandler,
    ErasureMetrics,
    ErasureQueue,
    Erasures,
    ErasureTasks,
    HoldStore,
    ListErasedIdsHandler,
    PlaceHoldHandler,
    Planner,
    Recovery,
    Retention,
  ],
  exports: [ErasureMetrics],
})
export class ErasureModule {}
