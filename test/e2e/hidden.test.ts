import fc from 'fast-check';
import { everyItem } from '#client';
import { digestOf, signerOf } from '#hacp';
import { decide, mandate, party, story } from '../support/cast.js';
import { ask } from '../support/coop.js';
import { extendedHistoryOf, sendRecords } from '../support/extended-histories.js';
import { scripts } from '../support/histories.js';
import { linesOf, serve } from '../support/ledger.js';
import { loadTest, runs } from '../support/quick.js';

// `full` gets a whole history, and `bare` only what one reader may see of it. That reader must not be able to tell.
const [full, bare] = await Promise.all([serve(), serve()]);

const ROUTES = [
  ...['/v1/records', '/v1/records/{id}', '/v1/chains/{id}', '/v1/impact', '/v1/bundles', '/v1/overview'],
  ...['/v1/coop/interactions', '/v1/coop/export', '/v1/coop/rates', '/v1/usage/{id}', '/v1/reviews'],
];

/** Everything that a reader is told, but for places in the log and for what the threat model lists. */
async function answersOf(ledger, token, { ids, parties, records, decision }, reader) {
  const answers = {};
  const get = async (path, pick) => {
    const { status, json, text } = await ledger.http(path, { token });
    answers[path] = status === 200 ? pick(json ?? text) : status;
  };
  const page =
    (pick) =>
    ({ items, next }) => [items.map(pick), next === null];
  const filters = [
    ...['', 'limit=2&order=desc', 'kind=key', 'kind=outcome', 'verdict=ALLOW'],
    ...parties.map(({ id }) => `party=${id}`),
    ...parties.flatMap(({ id }) => ['principal', 'agent', 'receiver'].map((name) => `${name}=${id}`)),
    'action=flight.book',
    ...records.flatMap(({ actionDigest }) => (actionDigest ? `actionDigest=${actionDigest}` : [])),
    ...ids.flatMap((id) => ['decision', 'mandate', 'under'].map((name) => `${name}=${id}`)),
  ];
  await Promise.all([
    ...records
      .flatMap((record) => [record.id, digestOf(record)])
      .map((id) => get(`/v1/records/${id}`, (item) => item.record)),
    ...ids.map((id) => get(`/v1/chains/${id}`, ({ status, ...chain }) => chain)),
    ...ids.map((id) => get(`/v1/usage/${id}`, (usage) => usage)),
    ...[...new Set(records.flatMap(({ actionDigest }) => actionDigest ?? []))]
      .filter((digest) => !actsOn(reader, digest, records))
      .map((digest) =>
        get(`/v1/reviews?actionDigest=${digest}`, ({ items }) => items.map(({ record }) => record)),
      ),
    ...[
      'interactions',
      `interactions?decision=${decision.id}`,
      'interactions?session=hidden',
      'export',
      'rates',
    ].map((path) => get(`/v1/coop/${path}`, (answer) => answer)),
    get('/v1/overview', ({ verdicts }) => verdicts),
  ]);
  for (const filter of filters)
    await get(
      `/v1/records?${filter}`,
      page(({ id }) => id),
    );
  for (const target of [...ids.map((id) => `id=${id}`), ...parties.map(({ id }) => `party=${id}`)])
    await get(
      `/v1/impact?${target}`,
      page(({ status, ...affected }) => affected),
    );
  for (const filter of filters.filter(
    (each) => !/order|^principal|^action/.test(each) && answers[`/v1/records?${each}`][0].length > 0,
  ))
    await get(`/v1/bundles?${filter}`, bundleOutline);
  return answers;
}

/** Whether the reader is an envelope's agent, or in its Mandate's audience, and so is told of its reviews. */
function actsOn({ id, key }, digest, records) {
  const envelope = records.find((record) => record.action && digestOf(record) === digest);
  const audience = records.find((record) => envelope && record.id === envelope.mandateRef)?.audience ?? [];
  return envelope?.agent === id || audience.some((name) => name === id || key.audiences?.includes(name));
}

function bundleOutline(text) {
  const lines = linesOf(text);
  const shown = lines.filter(
    ({ body }) => body?.record.proof || body?.record.attestation || body?.record.controller,
  );
  const statuses = lines.filter(({ type }) => type === 'status');
  const ids = new Set(statuses.map(({ objectRef }) => objectRef));

  // A bare leaf is there only because a Decision or Mandate that is shown needs it.
  const withheld = (...kinds) => lines.filter(({ leaf, body }) => !body && kinds.includes(leaf?.kind)).length;
  const above = shown.flatMap(({ body: { record } }) => [record.decisionRef, record.parentMandateRef]);
  expect(withheld('decision', 'mandate')).toBeLessThanOrEqual(
    new Set(above.filter((id) => id && !ids.has(id))).size,
  );
  expect(withheld('receipt', 'key', 'reservation', 'outcome', 'review')).toBe(0);
  if (!statuses.some(({ revocation }) => revocation))
    expect(withheld('revocation', 'key-change', 'party-revocation')).toBe(0);
  return shown
    .map(({ body, selected }) => `${body.record.id ?? body.record.verificationMethod} ${selected}`)
    .sort();
}

test('the routes that are compared are all that a reader has', async () => {
  const { paths } = (await full.http('/openapi.json')).json;
  const forReaders = Object.keys(paths).filter((path) =>
    paths[path].get?.description.includes('role reader'),
  );
  // Findings are judged on the whole log, and have a rule and a test of their own.
  expect(forReaders.sort()).toEqual([...ROUTES, '/v1/findings', '/v1/findings/stream'].sort());
});

test('two logs that differ only in hidden records give a limited reader the same answers', async () => {
  await full.client.recordCoop('hidden', ask('q'));
  await fc.assert(
    fc.asyncProperty(scripts(14), fc.constantFrom(4, 4, 3, 2, 1), async (script, who) => {
      const history = await extendedHistoryOf(script);
      const reader = history.parties[who];
      const tokens = await Promise.all([full, bare].map((ledger) => ledger.token(['reader'], [reader.id])));
      for (const each of history.parties) await full.register([each]);
      await sendRecords(full, history.records);
      await full.client.revokeParty({ party: history.alice.id, reason: 'hidden' });

      const visible = [];
      for await (const { record } of everyItem(
        async (page) => (await full.http(`/v1/records?limit=${page.limit}`, { token: tokens[0] })).json,
      ))
        if (record.proof ?? record.attestation) visible.push(record);
      // A reservation is logged only with its envelope, which its receiver may not see.
      const reserved = history.records.filter((record) =>
        visible.some(({ type, actionDigest }) => type === 'reservation' && actionDigest === digestOf(record)),
      );
      for (const each of history.parties)
        if (each === reader || [...visible, ...reserved].some((record) => signerOf(record) === each.id))
          await bare.register([each]);
      await sendRecords(bare, visible, reserved);

      const [told, toldWithout] = await Promise.all(
        [full, bare].map((ledger, i) => answersOf(ledger, tokens[i], history, reader)),
      );
      expect(told).toEqual(toldWithout);
    }),
    { seed: 1, numRuns: runs(14), endOnFailure: true },
  );
});

loadTest('the erasure of hidden records changes no answer to a limited reader', async () => {
  await fc.assert(
    fc.asyncProperty(scripts(10), scripts(10), async (own, hidden) => {
      const [history, others] = [await extendedHistoryOf(own), await extendedHistoryOf(hidden)];
      for (const { parties, records } of [history, others]) {
        await full.register(parties);
        await sendRecords(full, records);
      }
      await full.client.revokeParty({ party: others.alice.id, reason: 'hidden' });
      const token = await full.token(['reader'], [history.airline.id]);
      const both = Object.fromEntries(
        ['ids', 'parties', 'records'].map((name) => [name, [...history[name], ...others[name]]]),
      );
      const told = async () => [
        await answersOf(full, token, { ...history, ...both }, history.airline),
        linesOf(await full.bundle({}, token)).filter(({ leaf }) => leaf?.kind === 'erasure'),
      ];
      const before = await told();
      const { entries } = await full.client.erasures.erase({ principal: others.alice.id, reason: 'hidden' });
      expect([entries > 0, await told()]).toEqual([true, before]);
    }),
    { seed: 1, numRuns: runs(2), endOnFailure: true },
  );
});

test("a Mandate under a hidden chain tells its issuer that chain's status, and nothing more of it", async () => {
  const [victim, mallory] = [await story(), party('mallory')];
  const lure = await mandate(victim.child, mallory, victim.sub);
  await full.load(victim, await decide(victim.alice, { supersedes: [victim.decision.id] }));
  await full.load({ parties: [mallory] }, lure);
  const token = await full.token(['reader', 'status'], [mallory.id]);
  const { json } = await full.http(`/v1/chains/${lure.id}`, { token });
  expect(json).toMatchObject({
    decision: null,
    mandates: [lure],
    keys: [mallory.key],
    status: { status: 'NOT_REVOKED' },
  });
  expect(json.status.supersededBy).toBeUndefined();
  expect((await full.http(`/v1/impact?party=${victim.alice.id}`, { token })).json.items).toEqual([]);

  const receiver = await full.token(['reader', 'status'], [victim.airline.id]);
  expect((await full.http(`/v1/chains/${victim.child.id}`, { token: receiver })).json.keys).toContainEqual(
    victim.sub.key,
  );
});
