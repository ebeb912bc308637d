import { h, type VNode } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { accessInWords, contentOf, templateOf } from './openapi.js';
import type { Content, RouteSpec } from './route.js';

const STYLE = `body{font:16px/1.5 system-ui;max-width:56rem;margin:2rem auto;padding:0 1rem;color-scheme:light dark}
  h2{font:600 1rem ui-monospace,monospace;margin:2rem 0 .25rem}p{margin:.25rem 0}pre{overflow:auto;font-size:.8rem}`;

/** The routes as a page that needs no script. */
export function docsPage(routes: readonly RouteSpec[], title: string): string {
  const head = h(
    'head',
    null,
    h('meta', { charset: 'utf-8' }),
    h('title', null, `${title} API`),
    h('style', null, STYLE),
  );
  const link = h(
    'p',
    null,
    'The same as ',
    h('a', { href: 'openapi.json' }, 'OpenAPI 3.1'),
    '. Send tokens as Authorization: Bearer.',
  );
  const body = h('body', null, h('h1', null, `${title} API`), link, routes.map(section));
  return `<!doctype html>${renderToString(h('html', { lang: 'en' }, head, body))}`;
}

function section(route: RouteSpec): VNode {
  return h(
    'section',
    null,
    h('h2', null, `${route.method} ${templateOf(route)}`),
    h(
      'p',
      null,
      `${route.summary}. `,
      h('em', null, accessInWords(route)),
      route.servedBy && ` Served by ${route.servedBy} replicas.`,
    ),
    schemas('Query', route.query),
    schemas('Body', route.body),
    route.answers.map(([status, content]) => schemas(`Answer ${status}`, content)),
  );
}

const schemas = (title: string, content?: Content) =>
  content &&
  h('details', null, h('summary', null, title), h('pre', null, JSON.stringify(contentOf(content), null, 2)));
