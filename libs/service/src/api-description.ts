import { createRequire } from 'node:module';
import { Controller, Header, type Type } from '@nestjs/common';
import { z } from 'zod';
import { docsPage } from './docs-page.js';
import { openApiDocument } from './openapi.js';
import { Route, type RouteSpec } from './route.js';
import { Routes } from './routes.module.js';

const { version } = createRequire(import.meta.url)('#package') as { version: string };

/** The controller that serves a service's routes as OpenAPI and as a page. */
export function apiDescription(title: string): Type {
  @Controller()
  class ApiDescriptionController {
    private document?: object;
    private page?: string;

    constructor(private readonly routes: Routes) {}

    @Route({
      method: 'GET',
      path: 'openapi.json',
      role: 'public',
      summary: 'This API as OpenAPI',
      answers: [[200, z.looseObject({})]],
    })
    openApi(): object {
      return (this.document ??= openApiDocument(this.specs(), title, version));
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
      return (this.page ??= docsPage(this.specs(), title));
    }

    private specs(): RouteSpec[] {
      return this.routes.all().map(({ spec }) => spec);
    }
  }
  return ApiDescriptionController;
}
