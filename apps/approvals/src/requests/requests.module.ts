import { Module } from '@nestjs/common';
import { NotifyModule } from '../notify/index.js';
import { Recorder } from './recorder.js';
import { RequestMetrics } from './request-metrics.js';
import { Requests } from './requests.js';
import { Sweeper } from './sweeper.js';
import { Waiters } from './waiters.js';

@Module({
  imports: [NotifyModule],
  providers: [Requests, Waiters, Recorder, Sweeper, RequestMetrics],
  exports: [Requests, Waiters, Recorder],
})
export class RequestsModule {}
