import fc from 'fast-check';
import { digestOf } from '#hacp';
import { serve } from '../support/ledger.js';
import { invalid, keys, line, records } from '../support/vectors.js';

const [ordered, shuffled] = await Promise.all([serve(), serve()]);
await Promise.all([ordered.register(keys), shuffled.register(keys)]);
const links = records.filter(({ type }) => type === 'decision' || type === 'mandate');

test('the 44 records are admitted in order, each with a proof that the client accepts', async () => {
  for (const [i, record] of records.entries()) {
    expect(await ordered.client.record(record)).toMatchObject({
      id: record.id,
      index: 14 + i,
      leaf: { kind: record.type },
    });
  }
});

test('and shuffled, with the same status answers', async () => {
  const [mixed] = fc.sample(fc.shuffledSubarray(records, { minLength: 44 }), { seed: 44, numRuns: 1 });
  await shuffled.load({ chain: mixed });
  for (const at of [undefined, '2026-09-12T19:00:00Z', '2026-09-13T06:00:00Z', '2026-09-30T00:00:00Z']) {
    const [a, b] = await Promise.all(
      [ordered, shuffled].map(({ client }) =>
        client.statuses(
          links.map(({ id }) => id),
          { at },
        ),
      ),
    );
    const gist = ({ status, chainDigest, revocation, supersededBy }) => [
      status,
      chainDigest,
      revocation?.effectiveAt,
      supersededBy,
    ];
    expect(b.map(gist)).toEqual(a.map(gist));
  }
});

test.each([
  [1, 'NOT_REVOKED'],
  [2, 'NOT_REVOKED'],
  [3, 'REVOKED'],
  [4, 'REVOKED'],
  [5, 'REVOKED'],
  [20, 'NOT_REVOKED'],
  [21, 'REVOKED'],
  [29, 'REVOKED'],
  [30, 'REVOKED'],
  [36, 'NOT_REVOKED'],
  [37, 'NOT_REVOKED'],
])('on 20 September the object on line %i was %s', async (number, status) => {
  expect(await ordered.statusOf(line(number), { at: '2026-09-20T00:00:00Z' })).toBe(status);
});

test('a superseding Decision is reported', async () => {
  expect((await ordered.client.status(line(30).id)).supersededBy).toEqual([line(36).id]);
});

test('each record comes back exactly, by id and by digest, and sending it again gives its first index', async () => {
  for (const record of records) {
    const found = await shuffled.client.find(record.id);
    expect(found.record).toEqual(record);
    expect((await shuffled.client.find(digestOf(record))).index).toBe(found.index);
    expect(await shuffled.post(record)).toMatchObject({
      status: 200,
      json: { index: found.index, salt: found.salt },
    });
  }
});

const CAUSES = [
  [/wrong-version/, 'VERSION_NOT_SUPPORTED'],
  [/key-of-another|organization-key/, 'SIGNER_NOT_AUTHORIZED'],
  [/algorithm-substituted/, 'PROOF_TYPE_NOT_SUPPORTED'],
  [/proof-value|truncated|unknown-proof-member/, 'PROOF_MALFORMED'],
  [/unknown-key/, 'UNKNOWN_KEY'],
  [/no-proof/, 'PROOF_MISSING'],
  [/^decision-proposed/, 'DECISION_NOT_ATTESTED'],
  [/without-type/, 'TYPE_NOT_SUPPORTED'],
  [/./, 'SIGNATURE_INVALID'],
];

test.each(invalid)('$name is refused', async ({ name, record }) => {
  const [, code] = CAUSES.find(([pattern]) => pattern.test(name));
  expect(await ordered.post(record)).toMatchObject({ status: 422, json: { code } });
  expect(await ordered.size()).toBe(58);
});

test.each([
  [{ decision: line(29).id }, [29, 30, 31, 32, 33, 34, 35]],
  [{ mandate: line(3).id }, [3, 13, 14, 15]],
  [{ under: line(4).id, kind: 'receipt' }, [10, 12, 17]],
  [{ verdict: 'REVIEW' }, [14, 32]],
  [{ id: line(7).id }, [7]],
  [{ party: 'did:web:agents.acme.example:hotels', kind: 'mandate' }, [21]],
  [{ party: 'did:web:api.example-air.example:hacp', verdict: 'ALLOW' }, [7, 10, 19]],
  [{ clock: 'claimed', from: line(8).evaluatedAt, to: line(12).evaluatedAt, kind: 'receipt' }, [8, 10]],
  [{ from: '2020-01-01T00:00:00Z', to: '2020-01-02T00:00:00Z' }, []],
])('the search %j finds its records, in either order, page by page', async (query, numbers) => {
  for (const order of ['asc', 'desc']) {
    const ids = [];
    for (let cursor; cursor !== null;) {
      const page = await ordered.client.search({ ...query, order, limit: 2, cursor });
      ids.push(...page.items.map(({ id }) => id));
      cursor = page.next;
    }
    expect(order === 'asc' ? ids : ids.reverse()).toEqual(numbers.map((number) => line(number).id));
  }
});

test('a chain comes with its Decision, keys and status', async () => {
  const chain = await ordered.client.chain(line(5).id);
  expect(chain).toMatchObject({
    decision: line(1),
    mandates: [2, 3, 4, 5].map(line),
    status: { status: 'REVOKED' },
  });
  expect(chain.keys.map(({ controller }) => controller.split(':').at(-1)).sort()).toEqual([
    'alice',
    'booking',
    'checkout',
    'fares',
    'travel',
  ]);
});

test.each([
  {},
  { decision: line(1).id },
  { decision: line(29).id },
  { mandate: line(5).id },
  { id: line(26).id },
  { id: 'absent' },
  { kind: 'revocation' },
])('the bundle %j is authentic, and holds no violation', async (query) => {
  for (const ledger of [ordered, shuffled]) {
    const report = await ledger.verify(await ledger.bundle(query));
    expect(report).toMatchObject({ authentic: true, summary: { query, withheld: 0 } });
    expect(report.findings.filter(({ severity }) => severity === 'violation')).toEqual([]);
  }
});
