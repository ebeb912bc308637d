import { createRequire } from 'node:module';
import { Controller, Header } from '@nestjs/common';
import { z } from 'zod';
import { LedgerInfo, WEBHOOK_LIMITS } from '#api';
import { LIMITS } from '#rules';
import { docsPage, openApiDocument, Route, Routes, type RouteSpec } from '#service';
import { Ledger } from '../../core/index.js';

const { version } = createRequire(import.meta.url)('#package') as { version: string };

const FEATURES = ['pathId', 'actorFilters', 'findings', 'webhooks'];

/** What the service says about itself. */
@Controller()
export class DiscoveryController {
  private document?: object;
  private page?: string;

  constructor(
    private readonly ledger: Ledger,
    private readonly routes: Routes,
  ) {}

  @Route({
    method: 'GET',
    path: '.well-known/hacp-ledger.json',
    role: 'public',
    summary: "The ledger's origin, key and limits",
    answers: [[200, LedgerInfo]],
  })
  info(): LedgerInfo {
    return { ...this.ledger.record, limits: { ...LIMITS, ...WEBHOOK_LIMITS }, features: FEATURES };
  }

  @Route({
    method: 'GET',
    path: 'openapi.json',
    role: 'public',
    summary: 'This API as OpenAPI',
    answers: [[200, z.looseObject({})]],
  })
  openApi(): object {
    return (this.document ??= openApiDocument(this.specs(), version));
  }

  @Route({
    method: 'GET',
    path: 'docs',
    role: 'public',
    summary: 'This API as a page',
    answers: [[200, { 'text/html': z.string() }]],
  })
  @Header('content-type', 'text/html; charset=utf-8')
  @Header('content-security-policy', "default-src 'none'; style-src 'unsafe-inline'")
  docs(): string {
    return (this.page ??= docsPage(this.specs()));
  }

  private specs(): RouteSpec[] {
    return this.routes.all().map(({ spec }) => spec);
  }
}
