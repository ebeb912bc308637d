import { Controller, Header } from '@nestjs/common';
import { z } from 'zod';
import { METRICS_TYPE, Route } from '#service';
import { Metrics } from './metrics.js';

@Controller()
export class MetricsController {
  constructor(private readonly metrics: Metrics) {}

  @Route({
    method: 'GET',
    path: 'metrics',
    role: 'admin',
    summary: 'Prometheus metrics',
    answers: [[200, { 'text/plain': z.string() }]],
  })
  @Header('content-type', METRICS_TYPE)
  scrape(): Promise<string> {
    return this.metrics.text();
  }
}
