import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { canonicalJson, digestOf } from '#hacp';
import { act, mandate, revoke, story } from '../support/cast.js';
import { ADMIN, linesOf, newPlace, serve } from '../support/ledger.js';

const ledger = await serve({ ...(await newPlace()), LEDGER_LOG_LEVEL: 'debug' });
const cast = await story();
await ledger.load(cast);
const NDJSON = 'application/x-ndjson';
const good = async (parameters) => JSON.stringify(await act(cast.child, cast.sub, parameters));
const nest = (depth) => (depth === 0 ? 1 : [nest(depth - 1)]);

const BAD = [
  ['broken JSON', '{"type":"receipt","secret-words', 400, 'MALFORMED_JSON'],
  ['bytes that are not UTF-8', Buffer.from([0x22, 0xff, 0x22]), 400, 'MALFORMED_JSON'],
  ['null', 'null', 422, 'MALFORMED_RECORD'],
  ['an array', '[{}]', 422, 'MALFORMED_RECORD'],
  ['an operator kind', '{"type":"key"}', 422, 'TYPE_NOT_SUPPORTED'],
  ['an oversize record', await good({ pad: 'x'.repeat(256 * 1024) }), 413, 'TOO_LARGE'],
  [
    'one that is oversize once canonical',
    (await good({ n: Array(20_000).fill(1e20) })).replaceAll('100000000000000000000', '1e20'),
    413,
    'TOO_LARGE',
  ],
  ['65 levels', await good({ deep: nest(62) }), 400, 'NESTING_TOO_DEEP'],
  ['100,000 levels', '['.repeat(100_000) + ']'.repeat(100_000), 400, 'NESTING_TOO_DEEP'],
  ['a repeated member', (await good()).replace('{', '{"agent":"someone else",'), 400, 'DUPLICATE_MEMBER'],
  ['an infinite number', (await good({ n: 1 })).replace('"n":1', '"n":1e999'), 400, 'NUMBER_NOT_FINITE'],
  ['a missing member', (await good()).replace(/"nonce":"[^"]+",/, ''), 422, 'MALFORMED_RECORD'],
];

test.each(BAD)('%s is refused by name', async (_, body, status, code) => {
  const answer = await ledger.http('/v1/records', { body });
  expect(answer).toMatchObject({ status, json: { status, code, detail: expect.any(String) } });
  expect(answer.headers.get('content-type')).toContain('application/problem+json');
});

test('in NDJSON, each costs only its own line', async () => {
  const parts = ['\ufeff'];
  for (const [, body] of BAD) parts.push(await good(), '\r\n\n', body, '\n');
  parts.push(await good());
  const { text } = await ledger.http('/v1/records', {
    type: NDJSON,
    body: Buffer.concat(parts.map((part) => Buffer.from(part))),
  });
  const expected = BAD.flatMap(([, , , code], i) => [
    { line: 3 * i + 1, result: 'recorded' },
    { line: 3 * i + 3, result: 'rejected', code },
  ]);
  expect(linesOf(text)).toMatchObject([...expected, { result: 'recorded' }]);
});

test.each([
  ['U+0000 and lone surrogates', { 'a\0': 'b\0', '\ud800': '\udfff' }],
  ['__proto__', JSON.parse('{"__proto__":{"admin":true},"constructor":{"prototype":1},"toJSON":2}')],
  ['64 levels', { deep: nest(61) }],
  ['text like a body', { x: ',"salt":"', salt: 'y' }],
])('a record with %s is stored and returned exactly', async (_, parameters) => {
  const envelope = await act(cast.child, cast.sub, parameters);
  await ledger.client.record(envelope);
  expect(canonicalJson((await ledger.client.find(digestOf(envelope))).record)).toBe(canonicalJson(envelope));
  expect(await ledger.verify(await ledger.bundle({ id: envelope.id }))).toMatchObject({
    authentic: true,
    summary: { selected: 1 },
  });
});

test.each([
  'a/b',
  'a#b',
  '50%',
  '%2F',
  'a?b=c&d;e',
  'a b+c',
  'nul\0',
  '__proto__',
  "x'; --",
  'é😀',
  'l'.repeat(3000),
])('id %# works in every route', async (id) => {
  const object = await mandate(cast.root, cast.agent, cast.sub, { id });
  await ledger.client.record(object);
  expect((await ledger.client.find(id)).record).toEqual(object);
  expect((await ledger.client.search({ mandate: id })).items).toHaveLength(1);
  await ledger.client.record(await revoke(object, cast.alice));
  expect((await ledger.client.chain(id)).mandates.at(-1)).toEqual(object);
  expect((await ledger.http(`/v1/status/${encodeURIComponent(id)}`)).json).toMatchObject({
    objectRef: id,
    status: 'REVOKED',
  });
});

test('ids that differ only in a lone surrogate stay apart', async () => {
  const objects = await Promise.all(
    ['\ud800', '\ud801', '\ufffd'].map((id) => mandate(cast.root, cast.agent, cast.sub, { id })),
  );
  await ledger.load({}, ...objects, await revoke(objects[1], cast.alice));
  expect(await Promise.all(objects.map((object) => ledger.statusOf(object)))).toEqual([
    'NOT_REVOKED',
    'REVOKED',
    'NOT_REVOKED',
  ]);
});

test.each([
  ['/v1/status/%zz', {}, 400, 'BAD_REQUEST'],
  ['/v1/status/x?at=yesterday', {}, 400, 'BAD_QUERY'],
  ['/v1/records?decison=x', {}, 400, 'BAD_QUERY'],
  ['/v1/records?limit=1001', {}, 400, 'BAD_QUERY'],
  ['/v1/bundles?kind=a&kind=b', {}, 400, 'BAD_QUERY'],
  ['/v1/consistency?from=1&to=999999', {}, 400, 'BAD_QUERY'],
  ['/v1/records/absent', {}, 404, 'NOT_FOUND'],
  ['/log/tile/0/999', {}, 404, 'NOT_FOUND'],
  ['/nowhere', {}, 404, 'NOT_FOUND'],
  ['/v1/tokens/%00', { method: 'DELETE' }, 404, 'NOT_FOUND'],
  [`/v1/status/${'x'.repeat(20_000)}`, {}, 431, 'HEADERS_TOO_LARGE'],
  ['/v1/status', { json: { ids: [] } }, 422, 'BAD_BODY'],
  ['/v1/records', { body: '{}', type: 'text/plain' }, 415, 'MEDIA_TYPE_NOT_SUPPORTED'],
  ['/v1/records', { body: '', type: 'application/hacp+json; charset=utf-8' }, 400, 'MALFORMED_JSON'],
  ['/v1/records', { body: '{}', headers: { 'hacp-version': '0.2' } }, 400, 'VERSION_NOT_SUPPORTED'],
])('request %# is refused by name', async (path, options, status, code) => {
  expect(await ledger.http(path, options)).toMatchObject({ status, json: { code } });
});

test('a client may wait for each result before it sends the next line', async () => {
  const sending = request(`${ledger.url}/v1/records`, {
    method: 'POST',
    headers: { authorization: `Bearer ${ADMIN}`, 'content-type': NDJSON },
  });
  sending.write(`${await good()}\n`);
  const [response] = await once(sending, 'response');
  const results = response[Symbol.asyncIterator]();
  expect(JSON.parse((await results.next()).value)).toMatchObject({ line: 1, result: 'recorded' });
  sending.end(await good());
  expect(JSON.parse((await results.next()).value)).toMatchObject({ line: 2, result: 'recorded' });
  expect((await results.next()).done).toBe(true);
});

test('a client may send everything before it reads, and lines past the limit are refused by name', async () => {
  const body = `{"id":"${'x'.repeat(100)}"}\n`.repeat(130_000);
  const socket = connect(new URL(ledger.url).port, '127.0.0.1').pause();
  const head = `POST /v1/records HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${ADMIN}\r\nContent-Type: ${NDJSON}\r\nContent-Length: ${body.length}\r\n\r\n`;
  await new Promise((resolve) => socket.write(head + body, resolve));
  socket.write('GET /healthz HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n');
  const results = (await readText(socket)).match(/^\{"line".*/gm);
  expect(results).toHaveLength(100_001);
  expect(JSON.parse(results.at(-1))).toMatchObject({ line: 100_001, code: 'TOO_MANY_LINES' });
});

test('after all that, the log is JSON with no error, token or record in it, and the server stops cleanly', async () => {
  const { code, stderr } = await ledger.stop();
  expect(code).toBe(0);
  expect(linesOf(stderr).filter(({ level, status }) => level === 'error' || status >= 500)).toEqual([]);
  expect(linesOf(stderr).at(-1).msg).toBe('stopped');
  for (const secret of [ADMIN, 'secret-words', cast.child.id, cast.sub.id])
    expect(stderr).not.toContain(secret);
});
