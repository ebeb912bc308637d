import type { Broker, Received } from '#kafka';
import { openState, readBookmark, writeBookmark, type State } from '#storage';
import { badSetting, type Config } from '../../config/config.js';
import { bySize } from './by-size.js';
import { deadLettersOf, namesOf, openBroker } from './settings.js';

interface Totals {
  replayed: number;
  skipped: number;
  /** False if the ledger's state was not at hand. The place is then kept only by Kafka, which forgets it in time. */
  isPlaceKept: boolean;
}

/** By partition: the last offset dealt with, and the latest time. The time tells the letters of a topic that was made anew. */
type Place = Record<number, { offset: number; timestamp: number } | undefined>;

/** Sends the dead letters that exist now, and were not replayed before, back to the topics that they came from. */
export async function replayDeadLetters(config: Config): Promise<Totals> {
  const { records, coop, group } = namesOf(config);
  const broker = await openBroker(config);
  const state = await openState(config);
  const totals = { replayed: 0, skipped: 0, isPlaceKept: state !== undefined };
  try {
    for (const topic of [records, coop]) await replay(broker, state, topic, `${group}.replay`, totals);
    return totals;
  } finally {
    await Promise.all([broker.close(), state?.destroy()]);
  }
}

async function replay(
  broker: Broker,
  state: State | undefined,
  topic: string,
  groupId: string,
  totals: Totals,
): Promise<void> {
  // Letters that are refused again land after these ends, and wait for the next replay.
  const backlog = await broker.backlog(deadLettersOf(topic), groupId).catch(async (error: unknown) => {
    // Kafka's own error for a missing topic does not name it.
    if (await broker.hasTopic(deadLettersOf(topic)).catch(() => true)) throw error;
    throw badSetting('kafkaPrefix', `these brokers have no topic ${deadLettersOf(topic)}`);
  });
  const ends = new Map(
    backlog.filter(({ from, to }) => from < to).map(({ partition, to }) => [partition, to]),
  );
  // The group's offsets only save reading. Kafka drops those of an idle group after a week, and the state does not.
  const bookmark = `replayed ${deadLettersOf(topic)}`;
  const place = (state && (await readBookmark<Place>(state, bookmark))) ?? {};
  for (const { partition, from } of backlog)
    if (from > 0) place[partition] ??= { offset: from - 1, timestamp: Date.now() };
  if (state) await writeBookmark(state, bookmark, place);
  if (ends.size === 0) return;

  const isNew = ({ partition, offset, timestamp }: Received) => {
    const last = place[partition];
    return !last || offset > last.offset || timestamp > last.timestamp;
  };
  const finished = new AbortController();
  await broker.consume({
    topic: deadLettersOf(topic),
    groupId,
    commit: true,
    signal: finished.signal,
    async handle(messages) {
      const due = messages.filter(({ partition, offset }) => offset < (ends.get(partition) ?? 0));
      const fresh = due.filter(isNew);
      const whole = fresh
        .filter(({ headers }) => !headers.truncated)
        .map(({ key, value }) => ({ key, value }));
      for (const some of bySize(whole)) await broker.send(topic, some);
      totals.replayed += whole.length;
      totals.skipped += fresh.length - whole.length;
      for (const { partition, offset, timestamp } of fresh)
        place[partition] = { offset, timestamp: Math.max(timestamp, place[partition]?.timestamp ?? 0) };
      if (state && fresh.length > 0) await writeBookmark(state, bookmark, place);
      const last = messages.at(-1);
      if (last && last.offset + 1 >= (ends.get(last.partition) ?? Infinity)) ends.delete(last.partition);
      if (ends.size === 0) finished.abort();
      return due.length;
    },
  });
}
