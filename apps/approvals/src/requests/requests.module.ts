import { Module } from '@nestjs/common';
import { NotifyModule } from '../notify/index.js';
import { Recorder } from './recorder.js';
import { RequestMetrics } from './request-metrics.js';
import { Requests } from './requests.js';
import { ReviewRecorder } from './review-recorder.js';
import { Sweeper } from './sweeper.js';
import { Waiters } from './waiters.js';

@Module({
  imports: [NotifyModule],
  providers: [Requests, Waiters, Recorder, ReviewRecorder, Sweeper, RequestMetrics],
  exports: [Requests, Waiters, Recorder, ReviewRecorder],
})
export class RequestsModule {}
