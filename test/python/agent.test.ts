import { driver, result, sequence } from './operations.js';
import { python } from './python.js';

const PICK = { type: 'DISCRETE', options: ['a', 'b'] };
const SHORT = { type: 'SYMBOLIC', mimeType: 'text/short' };
const form = (shape) => ({ type: 'COMPOSITE', fields: [{ key: 'k', shape }] });
const ask = (refId, shape = PICK, kind = 'request') => [kind, shape, { refId, rationale: 'why' }];
const accept = (refId, value) => ['resolve', result(refId, true, value)];
const reject = (refId, context) => ['resolve', result(refId, false, 'No.', context)];
const fail = (id, code) => ['resolve', { id, error: { code } }];
const offerCall = (physics, more) => [
  'call',
  'HCP_Offer',
  { topology: 'SYMBOLIC', physics: { refId: 'q', ...physics }, params: { value: 'x' }, ...more },
];
const printed = (value) =>
  JSON.stringify({
    method: 'HCP_Offer',
    params: { topology: 'SYMBOLIC', physics: { refId: 'q' }, params: { value } },
  });
const REFUSED = { refused: true, log: [] };
const LOGGED = { log: [expect.anything()] };
const resolving = (resolves) => ({ log: [{ payload: { result: { context: { resolves } } } }] });

/** Each row: the operations, then what the last one does in Python, and here. */
const DIFFERENCES = {
  'an invalid answer leaves the question open': [
    [ask('q'), accept('q', 'z')],
    { ...REFUSED, open: [] },
    { ...REFUSED, open: ['q'] },
  ],
  'a late rejection closes nothing': [
    [ask('q'), ask('other'), accept('q', 'a'), reject('q')],
    { ...LOGGED, open: [] },
    { ...REFUSED, open: ['other'] },
  ],
  'a late error is not logged': [[ask('q'), accept('q', 'a'), fail('q', -32002)], LOGGED, REFUSED],
  'an error about no question is not logged': [[fail('q', -32002)], LOGGED, REFUSED],
  'a late cancel is not logged': [[ask('q'), accept('q', 'a'), ['cancel', 'q']], LOGGED, REFUSED],
  "a client's confirmation of a cancel is not logged": [
    [ask('q'), ['cancel', 'q'], fail('q', -32003)],
    { result: { outcome: 'CANCELLED' }, ...LOGGED },
    { result: { outcome: 'CANCELLED' }, log: [] },
  ],
  'an open refId is not reused': [[ask('q'), ask('q', SHORT)], LOGGED, REFUSED],
  'a closed refId is not reused': [[ask('q'), accept('q', 'a'), ask('q')], LOGGED, REFUSED],
  'free text resolves only open questions': [
    [ask('q'), reject('c', { resolves: ['q', 'q', 'x'] })],
    resolving(['q', 'q', 'x']),
    resolving(['q']),
  ],
  'an acceptance cannot change an offer': [
    [ask('q', { ...PICK, value: 'a' }, 'offer'), accept('q', 'b')],
    { result: { value: 'b' } },
    REFUSED,
  ],
  'a codec applies inside a composite': [
    [ask('q', form(SHORT)), accept('q', { k: 'long' })],
    LOGGED,
    REFUSED,
  ],
  'validate applies codecs': [[['validate', SHORT, 'long']], { result: true }, { result: false }],
  'a list of pairs is given as an object': [
    [ask('q', form(PICK)), accept('q', [['k', 'a']])],
    { result: { value: [['k', 'a']] } },
    { result: { value: { k: 'a' } }, log: [{ payload: { result: { value: [['k', 'a']] } } }] },
  ],
  'a null error is refused': [
    [ask('q'), ['resolve', { ...result('q', true, 'a'), error: null }]],
    { result: { outcome: 'ERROR_None' }, open: [] },
    { ...REFUSED, open: ['q'] },
  ],
  'a dropped rationale is the same in the result as in the log': [
    [ask('q'), reject('q', { rationale: undefined })],
    {
      result: { context: { rationale: null } },
      log: [{ payload: { result: { context: { rationale: 'UNKNOWN_CLIENT_DROPPED_CONTEXT' } } } }],
    },
    {
      result: { context: { rationale: 'UNKNOWN_CLIENT_DROPPED_CONTEXT' } },
      log: [{ payload: { result: { context: { rationale: 'UNKNOWN_CLIENT_DROPPED_CONTEXT' } } } }],
    },
  ],
  'printed JSON may hold a code block': [[['forward', printed('```js\n1\n```')]], REFUSED, { open: ['q'] }],
  'the text "false" is false': [
    [offerCall({ expectsResult: 'false' })],
    { open: ['q'] },
    { open: [], log: [] },
  ],
  'a null criticality is left out': [
    [offerCall({ criticality: null })],
    { crashed: 'TypeError' },
    { result: { params: { atom: { criticality: 0.5 } } } },
  ],
  'a null value is left out': [
    [offerCall({}, { value: null })],
    { result: { params: { shape: expect.not.objectContaining({ value: 'x' }) } } },
    { result: { params: { shape: { value: 'x' } } } },
  ],
  'a composite must list its fields': [
    [offerCall({}, { topology: 'COMPOSITE', params: {} })],
    { open: ['q'] },
    REFUSED,
  ],
};

const FORMATS = ['mcp', 'anthropic', 'neutral', 'openai', 'gemini'];
const LENIENT = [
  ['lenient', result('unknown', true, 5)],
  ['lenient', { id: 'unheard', error: { code: -32002 } }],
];

const sequences = Array.from({ length: 100 }, (_, seed) => sequence(seed, 25));
const traces = new Map();

beforeAll(async () => {
  const all = [
    ...sequences.map((steps) => steps.map(({ operation }) => operation)),
    ...Object.values(DIFFERENCES).map(([operations]) => operations),
    FORMATS.map((format) => ['tools', format]),
    LENIENT,
  ];
  const printedTraces = await python(['test/python/drive.py'], { input: JSON.stringify(all) });
  all.forEach((operations, i) => traces.set(JSON.stringify(operations), printedTraces[i]));
});

const theirTrace = (operations) => traces.get(JSON.stringify(operations));
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{6})?\+00:00$/;
const untimed = (step) => ({
  ...step,
  log: step.log.map((entry) => ({ ...entry, timestamp: TIME.test(entry.timestamp) || entry.timestamp })),
});

test('messages, results, refusals, log entries and open questions agree over 100 seeded sequences', () => {
  const seen = new Set();
  for (const steps of sequences) {
    const theirs = theirTrace(steps.map(({ operation }) => operation));
    steps.forEach(({ operation, ours, mayClose }, i) => {
      const view = (step) => ({
        operation,
        ...untimed(step),
        open: step.open.filter((refId) => refId !== mayClose),
      });
      expect(view(ours)).toEqual(view(theirs[i]));
      seen.add(`${operation[0]} ${ours.refused ? 'refused' : 'done'}`);
      seen.add(`${ours.result?.outcome ?? ours.result?.usedProposal}`);
    });
  }
  const refusable = ['request', 'offer', 'notify', 'call', 'forward', 'resolve'];
  expect([...seen]).toEqual(
    expect.arrayContaining([
      ...[...refusable, 'cancel', 'forget', 'chat', 'validate'].map((name) => `${name} done`),
      ...refusable.map((name) => `${name} refused`),
      ...['true', 'false', 'UNRENDERABLE', 'EXPIRED', 'CANCELLED', 'ERROR_-32603'],
    ]),
  );
});

test.each(Object.entries(DIFFERENCES))('unlike in Python, %s', (_, [operations, theirs, ours]) => {
  const [theirLast, ourLast] = [theirTrace(operations).at(-1), operations.map(driver().run).at(-1)];
  expect(theirLast).toMatchObject(theirs);
  expect(ourLast).toMatchObject(ours);
  expect(untimed(ourLast)).not.toEqual(untimed(theirLast));
});

test('the tool declarations differ only in their descriptions', () => {
  const operations = FORMATS.map((format) => ['tools', format]);
  const undescribed = (steps) =>
    JSON.parse(
      JSON.stringify(steps, (name, value) => (name === 'description' ? undefined : value)),
      (name, value) => (name === 'enum' ? value.sort() : value),
    );
  expect(undescribed(operations.map(driver().run))).toEqual(undescribed(theirTrace(operations)));
});

test('with strict off, both take a response to a question that they never sent', () => {
  const ours = LENIENT.map(driver({ strict: false }).run);
  expect(ours.map(untimed)).toEqual(theirTrace(LENIENT).map(untimed));
  expect(ours).toMatchObject([{ result: { value: 5 } }, { result: { outcome: 'EXPIRED' } }]);
});
