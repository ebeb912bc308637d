import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { parse } from 'yaml';
import { json, openApi } from '../../../../test/support/gateway.js';
import { tempFile } from '../../../../test/support/processes.js';
import { loadConfig } from '../config/load-config.js';
import { headSection, routesSection } from './config-text.js';

const SHOP = 'test/support/shop.openapi.yaml';
const HEAD = headSection({ audience: 'https://shop.example', keyFile: 'k', store: 's', principals: [] });
const load = (routes) => loadConfig(tempFile(HEAD + routes), {});
const listed = (routes) => routes.replace(/^ {2}# /gm, '  ').replace(/^ {4}## /gm, '    ');
const sectionOf = (document, upstream) => routesSection(tempFile(JSON.stringify(document)), upstream);

test('as it is written, it loads, and trusts and lists nothing', async () => {
  const text = await routesSection(SHOP);
  expect(load(text)).toMatchObject({
    upstream: 'http://127.0.0.1:9000/v1',
    trust: { principals: [] },
    routes: [],
  });
  expect(load(text).authenticate.apiKeys).toEqual({});
  expect(text).toContain('## POST /pictures\n  ## It cannot be a route, since its body is not JSON.');
  expect(text).toContain('## GET /invoices/{id}.pdf\n  ## It cannot be a route');
});

test('with its comment marks taken off, it lists each operation', async () => {
  expect(load(listed(await routesSection(SHOP))).routes).toMatchObject([
    {
      method: 'POST',
      path: '/get/orders',
      upstream: { method: 'GET', path: '/orders', query: { state: { from: '/state' } } },
    },
    {
      path: '/orders',
      action: 'order.place',
      amount: { value: '/total', currency: 'USD' },
      quantity: '/count',
    },
    {
      method: 'DELETE',
      path: '/orders/:order_id',
      action: 'cancelOrder',
      where: { order_id: /^(?:[0-9]+)$/u },
    },
    {
      path: '/payments',
      upstream: { body: '/body' },
      amount: { value: '/body/amount', currency: '/body/currency' },
    },
  ]);
});

test('JSON at a URL gives the same, with a relative server resolved', async () => {
  const api = await openApi();
  api.answer = (response) =>
    json(response, 200, { ...parse(readFileSync(SHOP, 'utf8')), servers: [{ url: '/v1' }] });
  expect(await routesSection(`${api.url}/openapi.json`)).toBe(await routesSection(SHOP, `${api.url}/v1`));
});

test('Swagger 2, with a reference that never ends', async () => {
  const parameters = [
    { in: 'body', schema: { properties: { price: { type: 'number' }, a: { $ref: '#/a' } } } },
  ];
  const document = {
    swagger: '2.0',
    host: 'api.example',
    basePath: '/v2',
    a: { $ref: '#/a' },
    paths: { '/buy': { put: { parameters } } },
  };
  expect(load(listed(await sectionOf(document)))).toMatchObject({
    upstream: 'https://api.example/v2',
    routes: [{ method: 'PUT', action: 'put.buy', amount: { value: '/price' } }],
  });
});

test("the document's text stays text", async () => {
  const unit = fc.constantFrom(
    ...'\n\r\u2028\x85\x1b\0 #:\'"\\{}[],*&!~/é😀',
    '${HOME}',
    '$',
    'mode: observe',
    '<<',
    'true',
  );
  const property = fc.asyncProperty(fc.string({ unit, minLength: 1 }), async (text) => {
    const operation = { summary: text, operationId: text, parameters: [{ in: 'query', name: text }] };
    const section = await sectionOf(
      { openapi: '3', paths: { '/a': { post: operation }, [`/b${text}`]: {} } },
      'http://a.example',
    );
    expect(section.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u2028]/u);
    expect(load(section).routes).toEqual([]);
    const { mode, routes } = load(listed(section));
    expect([mode, routes.map(({ upstream }) => Object.keys(upstream.query))]).toEqual(['enforce', [[text]]]);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  ['<html>', /not an OpenAPI document/],
  ['openapi: 3\npaths: [', /line 2 is not valid YAML or JSON: .* a bracket is not closed/],
  ['```yaml\nopenapi: 3\n```', /line 1 .* take the Markdown fence away/],
  ['openapi: 3', /no operation/],
  ['openapi: 3\npaths: { /a: { get: {} } }', /add --upstream/],
])('%j is refused', (text, message) => expect(routesSection(tempFile(text))).rejects.toThrow(message));
