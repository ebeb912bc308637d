import { Module } from '@nestjs/common';
import { GetStatusHandler } from './get-status.query.js';
import { StatusController } from './status.controller.js';
import { Statuses } from './statuses.js';

@Module({ controllers: [StatusController], providers: [Statuses, GetStatusHandler], exports: [Statuses] })
export class StatusModule {}
