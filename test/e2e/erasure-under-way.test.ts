import { act, receipt, revoke, story } from '../support/cast.js';
import { outcome, review } from '../support/extensions.js';
import { expectSameAsVerify, itemsOf } from '../support/findings.js';
import { start } from '../support/in-process.js';
import { linesOf, newPlace } from '../support/ledger.js';
import { slowTest } from '../support/quick.js';

// What readers see while an erasure runs. The event store holds one call back, so that each test meets it at a known step.

let gate;
function holdNext(method, test) {
  const held = { method, test };
  held.reached = new Promise((resolve) => (held.onReached = resolve));
  held.released = new Promise((resolve) => (held.release = resolve));
  return (gate = held);
}

const ledger = await start(await newPlace(), {
  wrap(stores) {
    for (const method of ['append', 'read']) {
      const call = stores.events[method].bind(stores.events);
      stores.events[method] = async (...args) => {
        const held = gate?.method === method && gate.test(...args) ? gate : undefined;
        if (!held) return call(...args);
        gate = undefined;
        // A read is held after it has the bodies, which is the harder case.
        const answer = method === 'read' ? await call(...args) : undefined;
        held.onReached();
        await held.released;
        return answer ?? call(...args);
      };
    }
    return stores;
  },
});

const erase = ({ decision }) => ledger.client.erasures.erase({ decision: decision.id, reason: 'asked for' });

/** An ended chain with one action. Gives the cast and the Receipt, once that is judged. */
async function endedStory() {
  const cast = await story();
  const envelope = await act(cast.child, cast.sub);
  const allow = await receipt(envelope, cast.airline);
  await ledger.load(cast, envelope, allow);
  // Signed only now, or it could fall in the ALLOW's own millisecond and give a notice.
  await ledger.load({}, await revoke(cast.decision, cast.alice));
  await itemsOf(ledger.client);
  return { ...cast, allow: await ledger.client.find(allow.id) };
}

/** Exports until the ledger ends the answer or cuts it off. */
async function exportAsFarAsItGoes(query) {
  let text = '';
  try {
    for await (const chunk of ledger.client.bundle(query)) text += Buffer.from(chunk).toString();
  } catch {
    // What has arrived is judged below.
  }
  return text;
}

test('an export that has read a body does not send it once it is erased, and is no bundle', async () => {
  const cast = await endedStory();
  const held = holdNext('read', (indexes) => indexes.includes(cast.allow.index));
  const exported = exportAsFarAsItGoes({ principal: cast.alice.id });
  await held.reached;
  await erase(cast);
  held.release();
  const text = await exported;
  expect(text).not.toContain(cast.allow.id);
  expect((await ledger.verify(text)).error).toMatchObject({ unchecked: true });
});

test("another party's erasure does not disturb an export", async () => {
  // A log's very first erasure ends every export that is under way.
  await erase(await endedStory());
  const [cast, other] = [await endedStory(), await endedStory()];
  const held = holdNext('read', (indexes) => indexes.includes(cast.allow.index));
  const exported = exportAsFarAsItGoes({ principal: cast.alice.id });
  await held.reached;
  await erase(other);
  held.release();
  expect(await ledger.verify(await exported, { strict: true })).toMatchObject({ findings: [], passed: true });
});

slowTest('between two steps, what is left of a chain accuses nobody', async () => {
  const cast = await story({ constraints: { maxUses: 200 } });
  const { alice, sub, child, airline } = cast;
  const actions = await Promise.all(
    Array.from({ length: 130 }, async () => {
      const envelope = await act(child, sub);
      const asked = await receipt(envelope, airline, { verdict: 'REVIEW' });
      const allow = await receipt(envelope, airline, { reasonCodes: ['HUMAN_APPROVED'] });
      return [envelope, asked, await review(asked, alice), allow, await outcome(envelope, airline)];
    }),
  );
  await ledger.load(cast, ...[0, 1, 2, 4, 3].flatMap((i) => actions.map((records) => records[i])));
  await ledger.load({}, await revoke(cast.decision, alice));
  const { cursor } = await ledger.client.findings({ order: 'desc', limit: 1 });
  const token = await ledger.token(['reader'], [alice.id]);

  let steps = 0;
  const held = holdNext('append', (_, [event]) => Buffer.from(event).includes('"erasure"') && ++steps === 2);
  const erasing = erase(cast);
  await held.reached;
  try {
    const states = (await ledger.client.findings({ cursor, limit: 1000 })).items.map(({ state }) => state);
    expect(new Set(states)).toEqual(new Set(['erased']));
    const text = await ledger.bundle({ principal: alice.id });
    expect(linesOf(text).some(({ leaf }) => leaf?.kind === 'action-envelope')).toBe(true);
    expect(await ledger.verify(text)).toMatchObject({ findings: [], summary: { erased: { decisions: 1 } } });
    expect((await ledger.http('/v1/bundles', { token })).json).toMatchObject({
      status: 503,
      code: 'ERASURE_UNDER_WAY',
    });
  } finally {
    held.release();
  }
  await erasing;
  await expectSameAsVerify(ledger);
  expect((await ledger.http('/v1/bundles', { token })).status).toBe(200);
});
