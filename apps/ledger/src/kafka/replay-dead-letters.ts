import type { Config } from '../config/config.js';
import { bySize } from './record-consumer.js';
import { namesOf, openBroker } from './settings.js';

/** Sends the dead letters that exist now, and were not replayed before, back to the records topic. */
export async function replayDeadLetters(config: Config): Promise<{ replayed: number; skipped: number }> {
  const { records, deadLetters, group } = namesOf(config);
  const groupId = `${group}.replay`;
  const broker = await openBroker(config);
  const totals = { replayed: 0, skipped: 0 };
  try {
    // Letters that are refused again land after these ends, and wait for the next replay.
    const ends = new Map(
      (await broker.backlog(deadLetters, groupId))
        .filter(({ from, to }) => from < to)
        .map(({ partition, to }) => [partition, to]),
    );
    if (ends.size === 0) return totals;
    const finished = new AbortController();
    await broker.consume({
      topic: deadLetters,
      groupId,
      commit: true,
      signal: finished.signal,
      async handle(messages) {
        const due = messages.filter(({ partition, offset }) => offset < (ends.get(partition) ?? 0));
        const whole = due
          .filter(({ headers }) => !headers.truncated)
          .map(({ key, value }) => ({ key, value }));
        for (const some of bySize(whole)) await broker.send(records, some);
        totals.replayed += whole.length;
        totals.skipped += due.length - whole.length;
        const last = messages.at(-1);
        if (last && last.offset + 1 >= (ends.get(last.partition) ?? Infinity)) ends.delete(last.partition);
        if (ends.size === 0) finished.abort();
        return due.length;
      },
    });
    return totals;
  } finally {
    await broker.close();
  }
}
