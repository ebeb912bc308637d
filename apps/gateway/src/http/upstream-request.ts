import type { Authority } from '#hacp';
import { HEADER_VALUE } from '../config/fields.js';
import { findOnce, MappingFault, pointerTo } from '../mapping/index.js';
import { fitsPattern, type RouteConfig, type Value } from './config.js';
import { isOneSegment, isParameter, parameterNamesIn, segmentsOf } from './paths.js';
import type { Match } from './route-table.js';

/** Most servers refuse a longer URL or header, and that refusal would leave the outcome unknown. */
const MAX_VALUE_LENGTH = 2048;

export interface UpstreamRequest {
  method: string;
  /** With its query. It follows the path of the upstream's URL. */
  path: string;
  headers: Record<string, string>;
  body?: unknown;
}

/** Made from the config and the signed envelope alone. It throws a `MappingFault` for a parameter that cannot stand in its place. */
export function upstreamRequest(
  { route, values }: Match,
  { envelope, decision }: Authority,
): UpstreamRequest {
  const { parameters } = envelope.action;
  const { method = route.method, path = route.path, query, headers, body } = route.upstream;
  const textsOf = (value: Value, name: string, isValid: (text: string) => boolean) =>
    typeof value === 'string' ? [value] : textsAt(parameters, value.from, name, isValid);

  const segments = segmentsOf(path).map((segment) => {
    if (!isParameter(segment)) return segment;
    const name = segment.slice(1);
    const [text, ...more] = textsOf(
      values.get(name) ?? { from: pointerTo(name) },
      name,
      (text) => isOneSegment(text) && fitsPattern(route, name, text),
    );
    if (text === undefined || more.length > 0)
      throw new MappingFault('MISSING', name, `the path needs one ${name}`);
    return encodeURIComponent(text);
  });
  const search = Object.entries(query).flatMap(([name, value]) =>
    textsOf(value, name, (text) => !/\p{Cs}/u.test(text)).map(
      (text) => `${encodeURIComponent(name)}=${encodeURIComponent(text)}`,
    ),
  );

  const request: UpstreamRequest = {
    method,
    path: `/${segments.join('/')}${search.length > 0 ? `?${search.join('&')}` : ''}`,
    headers: {
      accept: 'application/json, */*;q=0.1',
      'hacp-agent': asHeader(envelope.agent),
      'hacp-principal': asHeader(decision.principal.id),
    },
  };
  if (method !== 'GET') {
    request.body = body ? findOnce(parameters, body, 'body').value : parameters;
    if (request.body === undefined) throw new MappingFault('MISSING', 'body', `${body} is missing`);
    request.headers['content-type'] = 'application/json';
  }
  for (const [name, value] of Object.entries(headers)) {
    const [text, ...more] = textsOf(value, name, (text) => HEADER_VALUE.test(text));
    if (more.length > 0) throw new MappingFault('MALFORMED', name, `the header ${name} takes one value`);
    if (text !== undefined) request.headers[name.toLowerCase()] = text;
  }
  return request;
}

/** Whether the value at a pointer into the parameters reaches the upstream. */
export function isSent(route: RouteConfig, pointer: string): boolean {
  const { method, path = route.path, query, headers, body = '' } = route.upstream;
  const sent = [
    ...(method === 'GET' ? [] : [body]),
    ...parameterNamesIn(path).map((name) => pointerTo(name)),
    ...[...Object.values(query), ...Object.values(headers)].flatMap((value) =>
      typeof value === 'string' ? [] : [value.from],
    ),
  ];
  return sent.some((each) => `${pointer}/`.startsWith(`${each}/`));
}

/** One text for a string, number or boolean, several for a list of them, and none if nothing is there. */
function textsAt(
  parameters: unknown,
  pointer: string,
  name: string,
  isValid: (text: string) => boolean,
): string[] {
  const { value } = findOnce(parameters, pointer, name);
  const items = (value === undefined ? [] : [value].flat()) as (string | number | boolean | object | null)[];
  const texts = items.flatMap((item) => (typeof item === 'object' ? [] : [String(item)]));
  if (texts.length === items.length && texts.join().length <= MAX_VALUE_LENGTH && texts.every(isValid))
    return texts;
  throw new MappingFault('MALFORMED', name, `${pointer} cannot be sent as ${name}`);
}

const asHeader = (identity: string): string =>
  identity.replace(/[^\x21-\x7e]+/g, (text) =>
    Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
