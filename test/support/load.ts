import { everyItem } from '#client';
import { openCheckpoint } from '#tlog';
import { act } from './cast.js';

/** Writes new envelopes over several connections until told to stop, noting each acknowledgement. */
export function keepWriting(ledgers, { child, sub }, connections = 4) {
  const acknowledged = [];
  let running = true;
  const writers = ledgers.flatMap((ledger) =>
    Array.from({ length: connections }, async (_, n) => {
      for (let i = 0; running && i < 20_000; i++) {
        const records = await Promise.all(Array.from({ length: n === 0 ? 20 : 1 }, () => act(child, sub)));
        try {
          if (n > 0) acknowledged.push(await ledger.client.record(records[0]));
          else
            acknowledged.push(
              ...(await ledger.client.recordLines(records.map((r) => JSON.stringify(r)))).filter(
                (r) => r.result === 'recorded',
              ),
            );
        } catch (error) {
          if (!error.isTransient) throw error;
          await new Promise((resolve) => setTimeout(resolve, 20));
        }
      }
    }),
  );
  return { acknowledged, stop: () => ((running = false), Promise.all(writers)) };
}

/** The log has no gap or repeat, holds all that was acknowledged, and extends every checkpoint ever signed. */
export async function expectWholeLog(ledger, acknowledged) {
  const { client } = ledger;
  const head = await client.checkpoint();
  const ids = [];
  for await (const { index, id } of everyItem((page) => client.search(page)))
    expect(ids.push(id)).toBe(index + 1);
  expect(ids).toHaveLength(head.size);
  expect(new Set(ids).size).toBe(ids.length);
  expect(acknowledged.map(({ index }) => ids[index])).toEqual(acknowledged.map(({ id }) => id));

  const notes = new Set(acknowledged.flatMap(({ checkpoint }) => checkpoint ?? []));
  for await (const { checkpoint } of everyItem(({ cursor }) =>
    client.transport.json('v1/checkpoints', { query: { cursor } }),
  ))
    notes.add(checkpoint);
  for (const note of notes) {
    expect(
      await client.isConsistent(await openCheckpoint(note, client.trust.keys, client.trust.verify), head),
    ).toBe(true);
  }
}
