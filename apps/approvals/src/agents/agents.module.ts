import { Module } from '@nestjs/common';
import { CoopModule } from '../coop/index.js';
import { PeopleModule } from '../people/index.js';
import { RequestsModule } from '../requests/index.js';
import { AgentsController } from './agents.controller.js';
import { Agents } from './agents.js';
import { Extraction } from './extraction.js';
import { Intake } from './intake.js';
import { Proposals } from './proposals.js';
import { Questions } from './questions.js';
import { Quotas } from './quotas.js';
import { Reviewable } from './reviewable.js';
import { Reviews } from './reviews.js';
import { Views } from './views.js';

@Module({
  imports: [RequestsModule, CoopModule, PeopleModule],
  controllers: [AgentsController],
  providers: [Agents, Proposals, Questions, Reviews, Reviewable, Intake, Quotas, Extraction, Views],
  exports: [Agents],
})
export class AgentsModule {}
