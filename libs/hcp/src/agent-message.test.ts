import fc from 'fast-check';
import {
  acceptance,
  agentEntry,
  answerFault,
  clientEntry,
  freeText,
  HcpError,
  interactionOf,
  LogEntry,
  offeredValue,
  parseAgentMessage,
  rejection,
  systemError,
} from './index.js';

const RANGE = { type: 'CONTINUOUS', min: 0, max: 10 };
const form = (...shapes) => ({
  type: 'COMPOSITE',
  fields: shapes.map((shape, i) => ({ key: `k${i}`, shape })),
});
const nested = (depth, wrap, leaf) => Array.from({ length: depth }).reduce((inner) => wrap(inner), leaf);
const message = (shape = RANGE, atom = {}, more = {}) => ({
  jsonrpc: '2.0',
  id: 'q',
  method: 'hcp/request',
  params: { atom: { refId: 'q', rationale: 'why', ...atom }, shape },
  ...more,
});
const LIMITS = { shapeDepth: 2, shapes: 4, options: 3, labelCharacters: 5, rationaleCharacters: 6 };
const LONG = 'sixsix';

test('defaults are filled in, and null or unknown members are dropped', () => {
  const shape = { type: 'SYMBOLIC', label: null, value: null, colour: 'red' };
  expect(parseAgentMessage(message(shape, { later: 1 }))).toStrictEqual({
    kind: 'request',
    refId: 'q',
    atom: {
      direction: 'REQUEST',
      mode: 'BLOCKING',
      criticality: 0.5,
      vector: { productivity: 0.5, information: 0.5, affect: 0.5 },
      rationale: 'why',
      refId: 'q',
    },
    shape: { type: 'SYMBOLIC', mimeType: 'text/plain' },
  });
});

test.each([
  ['offer', { method: 'hcp/offer' }],
  ['notification', { method: 'hcp/offer', id: undefined }],
  ['cancel', { method: 'hcp/cancel', id: undefined, params: { hcp: '1.7', refId: 'q' } }],
])('it knows a message of the kind %s', (kind, more) => {
  expect(parseAgentMessage(message(RANGE, {}, more))).toMatchObject({ kind, refId: 'q' });
});

test('a message at every limit is taken', () => {
  const options = { type: 'DISCRETE', label: '12345', options: ['a', 'b', '12345'] };
  expect(parseAgentMessage(message(form(form(options), RANGE), { rationale: LONG }), LIMITS).kind).toBe(
    'request',
  );
});

test.each([
  ['MALFORMED_MESSAGE', 'id: expected the same', message(RANGE, {}, { id: undefined })],
  ['MALFORMED_MESSAGE', 'id: expected the same', message(RANGE, { refId: 'other' })],
  ['MALFORMED_MESSAGE', 'params.atom.direction: expected REQUEST', message(RANGE, { direction: 'OFFER' })],
  ['MALFORMED_MESSAGE', 'params.atom.rationale: expected text', message(RANGE, { rationale: { a: 1 } })],
  ['MALFORMED_MESSAGE', 'more: expected a JSON value', message(RANGE, {}, { more: NaN })],
  ['METHOD_NOT_SUPPORTED', 'method: ', message(RANGE, {}, { method: 'hcp/later' })],
  ['VERSION_NOT_SUPPORTED', 'params.hcp: ', message(RANGE, {}, { params: { hcp: '2.0' } })],
  ['MALFORMED_SHAPE', 'params.shape.type: expected a shape', message({ type: 'SLIDER' })],
  ['MALFORMED_SHAPE', 'fields.0.shape.min: 11 is more than max', message(form({ ...RANGE, min: 11 }))],
  ['MALFORMED_SHAPE', 'shape.max: ', message({ ...RANGE, max: Infinity })],
  ['MALFORMED_SHAPE', 'shape.value: expected a number from 0 to 10', message({ ...RANGE, value: 11 })],
  ['MALFORMED_SHAPE', 'shape.label: ', message({ ...RANGE, label: { html: 'x' } })],
  [
    'MALFORMED_SHAPE',
    'fields.1.key: "k0" is repeated',
    message({ type: 'COMPOSITE', fields: [0, 0].flatMap(() => form(RANGE).fields) }),
  ],
  ['TOO_LARGE', 'more than 2 composites', message(nested(3, form, RANGE))],
  ['TOO_LARGE', 'more than 4 shapes', message(form(RANGE, RANGE, RANGE, RANGE))],
  [
    'TOO_LARGE',
    'more than 3 options',
    message(form(...[0, 0].map(() => ({ type: 'DISCRETE', options: ['a', 'b'] })))),
  ],
  ['TOO_LARGE', 'shape.unit: more than 5 characters', message({ ...RANGE, unit: LONG })],
  ['TOO_LARGE', 'options.0: more than 5 characters', message({ type: 'DISCRETE', options: [LONG] })],
  [
    'TOO_LARGE',
    'rationale: more than 6',
    message(RANGE, { rationale: { thinking: LONG, factual_assumptions: 'a' } }),
  ],
])('%s: %s', (code, text, given) => {
  expect(() => parseAgentMessage(given, LIMITS)).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(text) }),
  );
});

test('with no limits given, deep or circular input is still refused by name', () => {
  const deep = nested(50_000, (inner) => [inner], []);
  const circle = form(RANGE);
  circle.fields[0].shape = circle;
  for (const given of [
    message(nested(50_000, form, RANGE)),
    message(circle),
    message({ type: 'SYMBOLIC', value: deep }),
    message(RANGE, { deep }),
  ])
    expect(() => parseAgentMessage(given)).toThrow(expect.objectContaining({ code: 'TOO_LARGE' }));
  expect(parseAgentMessage(message(nested(32, form, RANGE))).kind).toBe('request');
});

test('any JSON in any place is parsed, or refused with an HcpError', () => {
  const places = [
    (x) => x,
    (x) => message(x),
    (x) => message(form(x)),
    (x) => message(RANGE, { rationale: x, vector: x }),
  ];
  fc.assert(
    fc.property(fc.constantFrom(...places), fc.jsonValue(), (place, junk) => {
      try {
        return parseAgentMessage(place(junk)).refId === 'q';
      } catch (error) {
        return error instanceof HcpError;
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  [{ k0: { k0: 11 }, k1: 1 }, ['k0', 'k0'], 'expected a number from 0 to 10'],
  [{ k0: { k0: 1 } }, ['k1'], 'this field has no answer'],
  [{ k0: { k0: 1, x: 1 }, k1: 1 }, ['k0'], 'there is no field "x"'],
  [
    Object.entries({ k1: 1, k0: { k0: 1 } }),
    ['k0'],
    "a list of pairs must keep the order of the shape's fields",
  ],
])('the answer %j is wrong at %j', (value, path, reason) => {
  const shape = form(form(RANGE), RANGE);
  expect(answerFault(shape, value)).toEqual({ path, reason });
  expect(() => acceptance(message(shape).params, value)).toThrow(`value.${path.join('.')}: ${reason}`);
});

test('an offer has a value to send back only if every leaf has one', () => {
  expect(offeredValue(form({ ...RANGE, value: 0 }, form()))).toEqual({ k0: 0, k1: {} });
  expect(offeredValue(form({ ...RANGE, value: 0 }, RANGE))).toBeUndefined();
});

test.each([
  [acceptance(message().params, 5), 'ACCEPTED'],
  [rejection(message().params, 'No.'), 'REJECTED'],
  [freeText('Stop.', { resolves: ['q'] }), 'REJECTED'],
  [systemError('q', 'UNRENDERABLE'), 'UNRENDERABLE'],
  [systemError('q', 'EXPIRED'), 'EXPIRED'],
  [systemError('q', 'CANCELLED'), 'CANCELLED'],
])('the entry of the response %j is read back as %s', (response, outcome) => {
  const entries = [agentEntry(message()), clientEntry(response)].map((entry) => LogEntry.parse(entry));
  expect(interactionOf('q', entries)).toMatchObject({ outcome, flags: [] });
});
