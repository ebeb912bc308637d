import { Module } from '@nestjs/common';
import { Checker } from './checker.js';
import { IngestController } from './ingest.controller.js';
import { RecordManyHandler } from './record-many.command.js';
import { RecordOneHandler } from './record-one.command.js';

@Module({
  controllers: [IngestController],
  providers: [Checker, RecordOneHandler, RecordManyHandler],
  exports: [Checker],
})
export class IngestModule {}
