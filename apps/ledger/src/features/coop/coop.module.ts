import { Module } from '@nestjs/common';
import { CoopController } from './coop.controller.js';
import { FindInteractionsHandler } from './find-interactions.query.js';
import { Interactions } from './interactions.js';
import { ListErasuresHandler } from './list-erasures.query.js';
import { RecordEntriesHandler } from './record-entries.command.js';
import { RecordEntryHandler } from './record-entry.command.js';
import { Sessions } from './sessions.js';

@Module({
  controllers: [CoopController],
  providers: [
    Sessions,
    Interactions,
    RecordEntryHandler,
    RecordEntriesHandler,
    FindInteractionsHandler,
    ListErasuresHandler,
  ],
  exports: [Sessions, Interactions],
})
export class CoopModule {}
