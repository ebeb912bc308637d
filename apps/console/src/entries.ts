import type { LoggedRecord } from '#client';
import { parseContent, type Entry } from '#rules';
import { eventOf, type TimelineEvent } from '#view';

export const entryOf = ({ leaf, record, index }: LoggedRecord): Entry => ({
  ...parseContent(leaf.kind, record),
  index,
  recordedAt: leaf.recordedAt,
});

export const eventsOf = (records: LoggedRecord[]): TimelineEvent[] =>
  records.flatMap((logged) => eventOf(entryOf(logged), logged.standing) ?? []);
