import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { everyItem } from '#client';
import { fsck, loadConfig, rebuild } from '#ledger';
import { reservation } from '../support/extensions.js';
import { all } from '../support/feature.js';
import { serve } from '../support/ledger.js';
import { eventually } from '../support/processes.js';
import { IS_QUICK } from '../support/quick.js';
import {
  agents,
  alice,
  money,
  order,
  plans,
  play,
  replayModel,
  shops,
  treeOf,
} from '../support/random-budgets.js';

// Races cannot be shrunk, so the plans are sampled, and several run at once on two replicas of one log.

const [ROUNDS, PLANS_AT_ONCE] = IS_QUICK ? [1, 4] : [4, 5];
const SEED = Number(process.env.TEST_SEED ?? 13);
const sampled = fc.sample(plans, { seed: SEED, numRuns: ROUNDS * PLANS_AT_ONCE });

const replicas = [];
let [sent, answered] = [0, 0];
async function send(path, json) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline;) {
    const response = await replicas[sent++ % 2].http(path, { json }).catch(() => undefined);
    if (response && response.status < 500 && response.status !== 429) return (answered++, response);
    await sleep(10);
  }
  throw new Error(`no replica answers ${path}`);
}

const played = [];
let trees, links, answers, entries, reservations, faults;

// In a hook, a failure has a time limit and is followed by the clean-up that stops the servers.
beforeAll(async () => {
  replicas.push(await serve());
  replicas.push(await serve(replicas[0].env));
  await replicas[0].register([alice, ...agents, ...shops.flat()]);
  trees = await Promise.all(sampled.map(treeOf));
  links = trees.flat();
  await replicas[0].load({ chain: links.map(({ record }) => record) });
  for (let round = 0; round < ROUNDS; round++) {
    const [first, killAt] = [round * PLANS_AT_ONCE, answered + 30 + 25 * round];
    const playing = sampled
      .slice(first, first + PLANS_AT_ONCE)
      .map((plan, i) => play(plan, trees[first + i], send));
    await eventually(() => expect(answered).toBeGreaterThan(killAt));
    // With both killed, no survivor finishes a batch that was stored and not yet projected.
    const victims = [[0], [0, 1], [1]][(SEED + round) % 3];
    await Promise.all(victims.map((victim) => replicas[victim].stop('SIGKILL')));
    await Promise.all(victims.map(async (victim) => (replicas[victim] = await serve(replicas[victim].env))));
    played.push(...(await Promise.all(playing)));
  }
  answers = played.flatMap((each) => each.answers);
  entries = await all(everyItem((page) => replicas[0].client.search({ ...page, limit: 1000 })));
  ({ reservations, faults } = replayModel(entries, links));
});

const usedByModel = () =>
  links.map(({ used }) => ({ amount: money(used.cents), quantity: used.quantity, uses: used.uses }));
const usedAt = ({ client }) =>
  Promise.all(links.map(async ({ record }) => (await client.usage(record.id)).used));

test('no total is passed, and nothing is reserved twice or after a revocation', () =>
  expect(faults).toEqual([]));

test('all that was acknowledged is in the log, and each refusal has a cause that the plans can give', () => {
  const ids = new Map(entries.map(({ index, record }) => [index, record.id]));
  for (const { index, id } of played.flatMap((each) => each.recorded)) expect(ids.get(index)).toBe(id);
  for (const { actionDigest, verifier, index } of answers.filter(({ code }) => !code))
    expect(reservations.get(actionDigest)).toEqual({ index, verifier });
  const codes = new Set(answers.map(({ code }) => code ?? 'granted'));
  expect([...codes]).toEqual(expect.arrayContaining(['granted', 'BUDGET_EXCEEDED', 'ALREADY_RESERVED']));
  expect(['granted', 'BUDGET_EXCEEDED', 'ALREADY_RESERVED', 'ALREADY_SETTLED', 'MANDATE_REVOKED']).toEqual(
    expect.arrayContaining([...codes]),
  );
});

test('both replicas have the sums of the model, so nothing was given back twice', async () => {
  for (const replica of replicas) expect(await usedAt(replica)).toEqual(usedByModel());
});

test('the audit of the whole log, and of each Decision, agrees with the sequencer', async () => {
  const used = new Map((await usedAt(replicas[0])).map((sums, i) => [links[i].record.id, sums]));
  for (const [query, audited] of [
    [{}, links],
    ...trees.map((tree) => [{ decision: tree[0].record.id }, tree]),
  ]) {
    const { authentic, findings, summary } = await replicas[1].verify(await replicas[1].bundle(query));
    expect([authentic, findings.filter(({ code }) => /BUDGET|RESERVATION/.test(code))]).toEqual([true, []]);
    expect(summary.usage.map(({ id, reserved }) => [id, reserved])).toEqual(
      audited.map(({ record: { id } }) => [id, used.get(id)]),
    );
  }
});

test('the stored sums pass fsck, and a rebuild gives them again', async () => {
  const config = loadConfig(replicas[0].env);
  expect((await fsck(config)).projected).toBe(entries.length);
  await rebuild(config);
  expect(await usedAt(replicas[0])).toEqual(usedByModel());
});

test('exactly what the model leaves can still be reserved', async () => {
  for (const { path } of trees.map((tree) => tree.at(-1))) {
    const cents = Math.min(...path.map(({ limits, used }) => limits.cents - used.cents));
    const isUsedUp = path.some(({ limits, used }) => used.uses === limits.uses);
    const isRevoked = path.some((link) => link.isRevoked);
    const codes = [];
    for (const asked of [cents + 1, cents]) {
      const envelope = await order(path.at(-1), 0, asked, 0);
      codes.push(
        (await send('/v1/reservations', { envelope, reservation: await reservation(envelope, shops[0][0]) }))
          .json.code,
      );
    }
    const refusal = isRevoked ? 'MANDATE_REVOKED' : 'BUDGET_EXCEEDED';
    expect(codes).toEqual([refusal, isRevoked || isUsedUp ? refusal : undefined]);
  }
});
