import { Module } from '@nestjs/common';
import { CoopModule } from '../coop/index.js';
import { FindingsController } from './findings.controller.js';
import { Findings } from './findings.js';
import { CitedAnswers } from './judge/cited-answers.js';
import { Judging } from './judging.js';
import { ListFindingsHandler } from './list-findings.query.js';
import { ProgressWatcher } from './progress-watcher.js';

@Module({
  imports: [CoopModule],
  controllers: [FindingsController],
  providers: [CitedAnswers, Findings, Judging, ListFindingsHandler, ProgressWatcher],
  exports: [Findings],
})
export class FindingsModule {}
