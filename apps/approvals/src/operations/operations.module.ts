import { Module } from '@nestjs/common';
import { apiDescription } from '#service';
import { OperationsController } from './operations.controller.js';

@Module({ controllers: [OperationsController, apiDescription('HACP Approvals')] })
export class OperationsModule {}
