import type { LRUCache } from 'lru-cache';
import type { Total } from '#audit';
import type { FindingWriter, Snapshot } from '../../../core/index.js';
import type { ActionRecords } from './action-records.js';
import type { Authority } from './authority.js';
import type { CitedAnswers } from './cited-answers.js';
import type { Histories } from './histories.js';
import type { Replays } from './replays.js';

/** What lasts from one run to the next. After a failure none of it can be relied on. */
export interface JudgeParts {
  writer: FindingWriter;
  records: ActionRecords;
  authority: Authority;
  replays: Replays;
  histories: Histories;
  /** The totals that were used lately, by their link's index. */
  totals: LRUCache<number, Total>;
  citedAnswers: CitedAnswers;
  /** The erasures that the caches above have taken into account. */
  erasures: Snapshot['erasures'];
  /** The log's name, from which the findings' ids are made. */
  origin: string;
  graceMs: number;
  pause: () => Promise<void>;
}
