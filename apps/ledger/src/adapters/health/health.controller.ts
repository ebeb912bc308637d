import { Controller } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { z } from 'zod';
import { Route } from '#service';
import { GetReadiness, Readiness } from './readiness.query.js';

@Controller()
export class HealthController {
  constructor(private readonly queries: QueryBus) {}

  @Route({
    method: 'GET',
    path: 'healthz',
    role: 'public',
    summary: 'Whether the process is alive',
    answers: [[200, z.object({ status: z.literal('ok') })]],
  })
  alive(): object {
    return { status: 'ok' };
  }

  @Route({
    method: 'GET',
    path: 'readyz',
    role: 'public',
    summary: 'Whether the ledger can give fresh answers and take writes, and which dependency is down',
    answers: [[200, Readiness]],
  })
  ready(): Promise<Readiness> {
    return this.queries.execute(new GetReadiness());
  }
}
