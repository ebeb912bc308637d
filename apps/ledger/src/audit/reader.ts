import { sql } from 'kysely';
import type { LoggedRecord } from '#client';
import { standingOf } from '#rules';
import type { LookupKey } from '#storage';
import { loggedRecordOf } from '../log/acknowledge.js';
import type { Snapshot } from '../log/snapshot.js';
import { spareTime } from '../turns/spare-time.js';
import { where, type Filter } from './filters.js';
import { ROW_COLUMNS, scopeOf, type Row, type Scope } from './scope.js';

/** No query covers more of the log than this, so none holds up other requests for long. */
const WINDOW = 32_768;

export interface Scan {
  /** Go on after this index. */
  cursor?: number;
  order?: 'asc' | 'desc';
  rowsPerQuery?: number;
}

/** Searches one snapshot on behalf of one reader. Whatever it returns, the reader may see. */
export class Reader {
  private constructor(
    readonly snapshot: Snapshot,
    private readonly scope: Scope,
  ) {}

  static async of(snapshot: Snapshot, parties?: readonly string[]): Promise<Reader> {
    return new Reader(snapshot, await scopeOf(snapshot, parties));
  }

  async *scan(
    filters: readonly Filter[],
    { cursor, order = 'asc', rowsPerQuery = 2048 }: Scan = {},
  ): AsyncGenerator<Row[]> {
    const { size, db } = this.snapshot;
    const up = order === 'asc';
    let [low, high] = up ? [(cursor ?? -1) + 1, size] : [0, Math.min(size, cursor ?? size)];
    while (low < high) {
      const [start, end] = up ? [low, Math.min(high, low + WINDOW)] : [Math.max(low, high - WINDOW), high];
      const { rows } = await sql<Row>`
        select ${sql.raw(ROW_COLUMNS)} from entries where ${where([...filters, ...this.scope.candidates], { start, end, size })}
        order by idx ${sql.raw(up ? 'asc' : 'desc')} limit ${rowsPerQuery}`.execute(db);
      const stoppedAt = rows.length === rowsPerQuery ? rows.at(-1)?.idx : undefined;
      if (up) low = stoppedAt === undefined ? end : stoppedAt + 1;
      else high = stoppedAt ?? start;
      if (rows.length > 0) yield await this.scope.visible(rows);
      if (low < high) await spareTime();
    }
  }

  /** The first `count` entries that match. */
  async first(count: number, filters: readonly Filter[], scan: Scan = {}): Promise<Row[]> {
    const found: Row[] = [];
    for await (const rows of this.scan(filters, { ...scan, rowsPerQuery: Math.max(count, 128) })) {
      if (found.push(...rows) >= count) break;
    }
    return found.slice(0, count);
  }

  /** Entries by an indexed column, in log order: those that the reader may see, and the indexes of the rest. */
  async lookUp(
    column: 'idx' | 'id' | 'digest' | 'action',
    values: readonly (number | LookupKey)[],
  ): Promise<{ visible: Row[]; hidden: number[] }> {
    const rows = await this.snapshot.facts.select<Row>(
      (list) => `select ${ROW_COLUMNS} from entries where idx < $1 and ${column} in ${list}`,
      values,
    );
    const visible = await this.scope.visible(rows.sort((a, b) => a.idx - b.idx));
    const shown = new Set(visible);
    return { visible, hidden: rows.filter((row) => !shown.has(row)).map(({ idx }) => idx) };
  }

  /** Whole records, with their proofs. */
  async records(rows: readonly Row[]): Promise<LoggedRecord[]> {
    const events = await this.snapshot.provenEvents(rows.map(({ idx }) => idx));
    const revoked = events.flatMap(({ entry }) =>
      entry.kind === 'revocation' ? [entry.record.objectRef] : [],
    );
    const chainOf = await this.snapshot.facts.chains(revoked);
    return events.map((event) => {
      const { kind, record } = event.entry;
      return loggedRecordOf(
        event,
        this.snapshot,
        kind === 'revocation' ? standingOf(record, chainOf(record.objectRef)) : undefined,
      );
    });
  }
}
