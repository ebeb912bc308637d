import { remark, scalar } from '../config/write-yaml.js';
import { RouteConfig } from '../http/config.js';
import { pointerTo } from '../mapping/index.js';
import type { Field, Operation } from './openapi.js';

const AMOUNT_NAME = /amount|total|price|cost/i;
const QUANTITY_NAME = /quantity|qty|^count$|units/i;
const PATTERNS = new Map([
  ['integer', '[0-9]+'],
  ['uuid', '[0-9a-fA-F-]{36}'],
]);

const nameInPath = (name: string): string => name.replace(/\W/g, '_').replace(/^\d/, '_$&');
const shapeOf = (path: string): string => path.replace(/\{[^{}]*\}/g, '{}');

/** Each operation as a route that is commented out. Taking `# ` off the start of its lines lists it. */
export function routeLines(operations: Operation[]): string[] {
  const posts = new Set(
    operations.filter(({ method }) => method === 'POST').map(({ path }) => shapeOf(path)),
  );
  return operations.flatMap((operation) => {
    const { method, path, summary, body } = operation;
    const title = `  ## ${method} ${remark(path)}${summary ? `: ${remark(summary)}` : ''}`;
    const own = path.replace(/(?<=\/)\{([^{}/]+)\}(?=\/|$)/g, (_, name: string) => `:${nameInPath(name)}`);
    if (body === 'not JSON') return ['', title, '  ## It cannot be a route, since its body is not JSON.'];
    if (path.includes('/:') || !RouteConfig.shape.path.safeParse(own).success)
      return [
        '',
        title,
        '  ## It cannot be a route, since each segment of its path must be plain text or one parameter.',
      ];
    // An envelope is a body, so a GET is reached by a POST, at another path if that one has a POST of its own.
    const listed = method === 'GET' && posts.has(shapeOf(path)) ? `/get${own}` : own;
    const left = operation.fields.filter(({ place }) => !['path', 'query', 'body'].includes(place));
    const notes = left.map(
      ({ name, place }) =>
        `  ## It also takes ${remark(name)} (in ${remark(place)}), which this route does not send.`,
    );
    return ['', title, ...notes, ...linesOf(operation, listed, own).map((line) => `  # ${line}`)];
  });
}

function linesOf({ method, id, path, fields, body }: Operation, listed: string, own: string): string[] {
  const inPlace = (place: string) => fields.filter((field) => field.place === place && field.name);
  // HACP's own `amount` is an object, and its parameters are one too. A body that disagrees goes one level down.
  const isNested =
    method !== 'GET' &&
    (body === 'list' || inPlace('body').some(({ name, type }) => name === 'amount' && type !== 'object'));
  const pointerOf = ({ name, place }: Field) =>
    scalar(
      place === 'body' && isNested
        ? pointerTo('body', name)
        : pointerTo(place === 'query' && name === 'amount' ? 'amountValue' : name),
    );
  const guess = (pattern: RegExp) =>
    [...inPlace('body'), ...inPlace('query')].find(
      ({ name, type }) => pattern.test(name) && ['number', 'integer', 'string'].includes(type),
    );
  const [amount, quantity] = [guess(AMOUNT_NAME), guess(QUANTITY_NAME)];
  const currency = guess(/^currency(_?code)?$/i);

  const where = inPlace('path').flatMap(({ name, type }) => {
    const pattern = path.includes(`{${name}}`) && PATTERNS.get(type);
    return pattern ? [[nameInPath(name), scalar(pattern)] as const] : [];
  });
  const query = inPlace('query').map((field) => [field.name, `{ from: ${pointerOf(field)} }`] as const);
  const upstream = [
    ...(method === 'GET' ? ['method: GET'] : []),
    ...(listed === own ? [] : [`path: ${scalar(own)}`]),
    ...(isNested ? ['body: /body'] : []),
    ...section('query', query),
  ];
  const action =
    (id || `${method.toLowerCase()} ${path}`).replace(/[^\p{L}\p{N}_-]+/gu, '.').replace(/^\.|\.$/g, '') ||
    'action';
  return [
    `- method: ${method === 'GET' ? 'POST' : method}`,
    ...indent([
      `path: ${scalar(listed)}`,
      ...section('where', where),
      `action: ${scalar(action)}`,
      ...(upstream.length > 0 ? ['upstream:', ...indent(upstream)] : []),
      ...(amount
        ? [`## amount: { value: ${pointerOf(amount)}, currency: ${currency ? pointerOf(currency) : 'USD'} }`]
        : []),
      ...(quantity ? [`## quantity: ${pointerOf(quantity)}`] : []),
    ]),
  ];
}

const indent = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

const section = (title: string, entries: (readonly [string, string])[]): string[] =>
  entries.length > 0
    ? [`${title}:`, ...Array.from(new Map(entries), ([key, value]) => `  ${scalar(key)}: ${value}`)]
    : [];
