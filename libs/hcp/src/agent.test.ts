import { acceptance, freeText, HCP_PROMPT, HcpAgent, rejection, shapes, toolResult } from './index.js';

// test/python/agent.test.ts compares the rest with the Python package.

const why = { rationale: 'why' };
const seat = shapes.discrete(['aisle', 'window']);
const refusal = (code, text = '') =>
  expect.objectContaining({ code, message: expect.stringContaining(text) });
const printed = JSON.stringify({
  method: 'HCP_Offer',
  params: { topology: 'SYMBOLIC', params: { value: 'a ``` b' } },
});

test('each kind of resolution says what the person did', () => {
  const agent = new HcpAgent();
  const [first, second, third] = [1, 2, 3].map(() => agent.request(seat, why));
  expect(agent.resolve(acceptance(first.params, 'aisle'), first)).toEqual({
    kind: 'accepted',
    refId: first.id,
    ...why,
    value: 'aisle',
  });
  expect(agent.resolve(rejection(second.params, 'No.'))).toMatchObject({
    kind: 'rejected',
    text: 'No.',
    resolves: [],
  });
  expect(agent.resolve(freeText('Stop.'), third)).toMatchObject({
    kind: 'text',
    text: 'Stop.',
    resolves: [third.id],
  });
  expect(toolResult(new Error('no'))).toEqual({ error: 'no' });
});

test('a typed resolve refuses the answer to another question, and both stay open', () => {
  const agent = new HcpAgent({ strict: false });
  const [ours, other] = [agent.request(seat, why), agent.request(shapes.symbolic(), why)];
  expect(() => agent.resolve(acceptance(other.params, 'roof'), ours)).toThrow(refusal('MALFORMED_RESPONSE'));
  expect(agent.outstanding()).toHaveLength(2);
});

test('changing a message, a log entry or the list of open questions does not change what is valid', () => {
  const agent = new HcpAgent({ onLog: ({ payload }) => payload.params.shape.options.push('logged') });
  const question = agent.request(seat, why);
  expect(question.params.shape.options).toEqual(['aisle', 'window']);
  question.params.shape.options.push('roof');
  agent.outstanding()[0].shape.options.push('roof');
  expect(() => agent.resolve(acceptance(question.params, 'roof'))).toThrow(refusal('INVALID_ANSWER'));
});

test.each([
  [(value) => Boolean(JSON.parse(value)), 'value.data: not valid as "application/json": '],
  [async () => false, 'value.data: not valid as "application/json"'],
])('a codec that throws or is async refuses the answer', (codec, text) => {
  const agent = new HcpAgent();
  agent.registerCodec('application/json', codec);
  const question = agent.request(
    shapes.composite({ data: shapes.symbolic({ mimeType: 'application/json' }) }),
    why,
  );
  expect(() => agent.resolve(acceptance(question.params, { data: '{' }))).toThrow(
    refusal('INVALID_ANSWER', text),
  );
});

test('an offer is accepted in any order, and a leaf with no value takes input', () => {
  const agent = new HcpAgent();
  const offer = agent.offer(
    shapes.composite({
      days: shapes.multiSelect(['mon', 'tue'], { value: ['mon', 'tue'] }),
      plan: shapes.symbolic({ value: { a: 1, b: [2] } }),
      stars: shapes.continuous({ min: 1, max: 5 }),
    }),
    why,
  );
  const value = { days: ['tue', 'mon'], plan: { b: [2], a: 1 }, stars: 4 };
  for (const change of [{ days: ['mon'] }, { plan: { a: 1, b: { 0: 2 } } }, { plan: { a: 1, b: [2], c: 3 } }])
    expect(() => agent.resolve(acceptance(offer.params, { ...value, ...change }))).toThrow('cannot change');
  expect(agent.resolve(acceptance(offer.params, value)).value).toEqual(value);
});

test('a restored question is resolved as before, and logged once', () => {
  const entries = [];
  const options = { onLog: (entry) => entries.push(entry), now: () => new Date(0) };
  const question = new HcpAgent(options).request(seat, why);
  const restarted = new HcpAgent(options);
  restarted.restore(JSON.parse(JSON.stringify(question)));
  expect(restarted.resolve(acceptance(question.params, 'aisle')).kind).toBe('accepted');
  expect(entries).toMatchObject(
    ['Agent', 'User'].map((actor) => ({ actor, timestamp: '1970-01-01T00:00:00.000000+00:00' })),
  );
});

test('what the log hook throws reaches the caller, after the question has opened', () => {
  const agent = new HcpAgent({ onLog: () => JSON.parse('{') });
  expect(() => agent.request(seat, why)).toThrow('JSON');
  expect(agent.outstanding()).toHaveLength(1);
});

test('every example in the prompt is a question that can be forwarded', () => {
  const examples = HCP_PROMPT.split('\n').filter((line) => line.startsWith('{"method": "'));
  expect(examples.map((line) => new HcpAgent().forward(line).params.shape.type)).toEqual([
    'DISCRETE',
    'COMPOSITE',
    'SYMBOLIC',
  ]);
});

test.each([
  `\uFEFF ${printed}\n`,
  `Sure:\r\n\`\`\`JSON\r\n${printed}\r\n\`\`\`\r\nDone.`,
  `\`\`\`\`json\n${printed}\n\`\`\`\``,
  `\`\`\`${printed}\`\`\``,
])('the output %j is read', (output) =>
  expect(new HcpAgent().forward(output).params.shape.value).toBe('a ``` b'),
);

test.each([
  ['Which seat?', 'MALFORMED_TOOL_CALL', 'not JSON'],
  [`\`\`\`\n${printed}\n\`\`\`\nor\n\`\`\`\n${printed}\n\`\`\``, 'MALFORMED_TOOL_CALL', 'found several'],
  [printed.replace('{"value"', '{"valu\\u0065":"x","value"'), 'MALFORMED_TOOL_CALL', '"value" appears twice'],
  ['['.repeat(1000) + ']'.repeat(1000), 'TOO_LARGE', 'levels deep'],
  [
    { method: 'HCP_Request', params: { topology: 'CONTINUOUS', params: { min: '', max: 1 } } },
    'MALFORMED_SHAPE',
    'params.min: ',
  ],
  [
    { method: 'HCP_Request', params: { topology: 'CONTINUOUS', params: { min: 0, max: '1,000' } } },
    'MALFORMED_SHAPE',
    'params.max: ',
  ],
])('bad output %# is refused by name', (output, code, text) => {
  expect(() => new HcpAgent().forward(output)).toThrow(refusal(code, text));
});
