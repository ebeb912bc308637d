import { Module } from '@nestjs/common';
import { apiDescription } from '#service';
import { OperationsController } from './operations.controller.js';
import { RotationsController } from './rotations.controller.js';

@Module({ controllers: [OperationsController, RotationsController, apiDescription('HACP Approvals')] })
export class OperationsModule {}
