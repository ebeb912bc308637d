import type { Broker } from '#kafka';
import type { Config } from '../config/config.js';
import { bySize } from './dead-letters.js';
import { deadLettersOf, namesOf, openBroker } from './settings.js';

interface Totals {
  replayed: number;
  skipped: number;
}

/** Sends the dead letters that exist now, and were not replayed before, back to the topics that they came from. */
export async function replayDeadLetters(config: Config): Promise<Totals> {
  const { records, coop, group } = namesOf(config);
  const broker = await openBroker(config);
  const totals = { replayed: 0, skipped: 0 };
  try {
    for (const topic of [records, coop]) await replay(broker, topic, `${group}.replay`, totals);
    return totals;
  } finally {
    await broker.close();
  }
}

async function replay(broker: Broker, topic: string, groupId: string, totals: Totals): Promise<void> {
  // Letters that are refused again land after these ends, and wait for the next replay.
  const backlog = await broker.backlog(deadLettersOf(topic), groupId);
  const ends = new Map(
    backlog.filter(({ from, to }) => from < to).map(({ partition, to }) => [partition, to]),
  );
  if (ends.size === 0) return;
  const finished = new AbortController();
  await broker.consume({
    topic: deadLettersOf(topic),
    groupId,
    commit: true,
    signal: finished.signal,
    async handle(messages) {
      const due = messages.filter(({ partition, offset }) => offset < (ends.get(partition) ?? 0));
      const whole = due.filter(({ headers }) => !headers.truncated).map(({ key, value }) => ({ key, value }));
      for (const some of bySize(whole)) await broker.send(topic, some);
      totals.replayed += whole.length;
      totals.skipped += due.length - whole.length;
      const last = messages.at(-1);
      if (last && last.offset + 1 >= (ends.get(last.partition) ?? Infinity)) ends.delete(last.partition);
      if (ends.size === 0) finished.abort();
      return due.length;
    },
  });
}
