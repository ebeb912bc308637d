import { run, selectIn, slices } from '#sql';
import type { LookupKey, ReadModels } from '#storage';
import { FIELDS, type Field } from './fields.js';
import { keyFromText, keyText } from './lookup-key.js';
import type { EntryRow } from './row-types.js';

/** An entry that is not erased, and the index of the Decision that it is under. */
export type RowUnder = Pick<EntryRow, 'idx' | 'kind' | 'digest' | 'action'> & {
  decision: number;
  /** For an envelope, a Receipt or an extension record: the index of the envelope, if that is among the rows. */
  envelope?: number;
};

/** The index of a Decision, by a lookup key in the form that `keyText` gives. */
export type Owners = Map<string, number>;

export interface LinksUnder {
  /** The ids of some Decisions, and of every Mandate whose chain leads to one of them, erased or not. */
  ids: Owners;
  /** Those that are not erased. */
  links: { idx: number; decision: number }[];
  /** The Decisions that share a Mandate. It is listed under one, so they must be asked about one by one. */
  entangled: Set<number>;
}

const KEYS_AT_ONCE = 256;
const ROWS_AT_ONCE = 1024;

const actionOf = ({ action }: RowUnder): string => (action ? keyText(action) : '');

/** Finds all that is under some Decisions, in the first `size` entries. The search projection must hold those. */
export class UnderDecisions {
  constructor(
    private readonly db: ReadModels,
    private readonly size: number,
    private readonly pause: () => Promise<void>,
  ) {}

  async links(decisions: readonly number[]): Promise<LinksUnder> {
    const links: LinksUnder['links'] = [];
    const ids: Owners = new Map();
    const entangled = new Set<number>();
    const own = await selectIn<{ idx: number; id: LookupKey; erasure: number | null }>(
      this.db,
      (list) => `select idx, id, erasure from entries where kind || '' = 'decision' and idx in ${list}`,
      decisions,
    );
    for (const { idx, id, erasure } of own) {
      ids.set(keyText(id), idx);
      if (erasure === null) links.push({ idx, decision: idx });
    }
    const children = async (column: 'decision' | 'parent', parents: string[]): Promise<string[]> => {
      const added: string[] = [];
      for await (const rows of this.paged<{ id: LookupKey }>('links', column, 'id', parents))
        for (const { id, k, position } of rows) {
          const [known, above = 0] = [ids.get(keyText(id)), ids.get(keyText(k as LookupKey))];
          if (known !== undefined && known !== above) entangled.add(known).add(above);
          if (known !== undefined) continue;
          ids.set(keyText(id), above);
          links.push({ idx: position, decision: above });
          added.push(keyText(id));
        }
      return added;
    };
    for (let level = [...ids.keys()]; level.length > 0;)
      level = [...(await children('decision', level)), ...(await children('parent', level))];
    for await (const rows of this.paged<{ id: LookupKey }>(
      'erased_ids',
      'decision',
      'id',
      decisions,
      'entry',
    ))
      for (const { id, k } of rows) ids.set(keyText(id), k as number);
    return { ids, links, entangled };
  }

  /**
   * The entries that are, or name, one of these ids. A Receipt or an extension record goes with its envelope, wherever
   * that is logged. `erasedEnvelopes` has the digests of those that are gone.
   */
  async entries(ids: Owners, erasedEnvelopes: Owners): Promise<RowUnder[]> {
    const naming = await this.withTerms('ref', ids);
    const envelopes = new Map(erasedEnvelopes);
    const indexes = new Map<string, number>();
    await this.forEach(naming, (row) => {
      if (row.kind !== 'action-envelope') return;
      const digest = keyText(row.digest);
      envelopes.set(digest, row.decision);
      indexes.set(digest, (row.envelope = row.idx));
    });
    const rows = await this.withTerms('action', envelopes);
    await this.forEach(rows, (row) => (row.envelope = indexes.get(actionOf(row))));

    const unmatched: RowUnder[] = [];
    await this.forEach(naming, (row) => {
      if (!row.action) rows.push(row);
      else if (!envelopes.has(actionOf(row))) unmatched.push(row);
    });
    const elsewhere = new Set<string>();
    for (const some of slices(unmatched, KEYS_AT_ONCE))
      for (const { kind, digest } of await this.withTerms(
        'digest',
        new Map(some.map((row) => [actionOf(row), 0])),
      ))
        if (kind === 'action-envelope') elsewhere.add(keyText(digest));
    await this.forEach(unmatched, (row) => elsewhere.has(actionOf(row)) || rows.push(row));
    return rows;
  }

  private async forEach(rows: readonly RowUnder[], each: (row: RowUnder) => unknown): Promise<void> {
    for (const some of slices(rows, ROWS_AT_ONCE)) {
      some.forEach(each);
      await this.pause();
    }
  }

  /** The entries that are not erased and have one of some terms in a field. */
  async withTerms(field: Field, owners: Owners): Promise<RowUnder[]> {
    const found: RowUnder[] = [];
    const terms = [...owners.keys()];
    for await (const rows of this.paged('terms', `field = ${FIELDS[field]} and term`, 'idx', terms)) {
      const decisions = new Map(
        rows.map(({ position, k }) => [position, owners.get(keyText(k as LookupKey))]),
      );
      const text = (list: string) =>
        `select idx, kind, digest, action from entries where erasure is null and idx in ${list}`;
      for (const row of await selectIn<RowUnder>(this.db, text, [...decisions.keys()]))
        found.push({ ...row, decision: decisions.get(row.idx) ?? 0 });
    }
    return found;
  }

  /** The rows in which a column has one of some values, as `k`. One value may have any number, so no query reads many. */
  private async *paged<Row = object>(
    table: string,
    where: string,
    select: string,
    values: readonly (string | number)[],
    order = 'idx',
  ): AsyncGenerator<(Row & { k: LookupKey | number; position: number })[]> {
    type Found = Row & { k: LookupKey | number; position: number };
    const column = where.slice(where.lastIndexOf(' ') + 1);
    const query = `select ${select}, ${column} as k, ${order} as position from ${table} where +idx < $1 and ${where}`;
    for (const pending = [...slices(values, KEYS_AT_ONCE)]; pending.length > 0; await this.pause()) {
      const some = pending.pop() ?? [];
      const text = (list: string) => `${query} in ${list} limit ${ROWS_AT_ONCE}`;
      const keys = some.map((value) => (typeof value === 'string' ? keyFromText(value) : value));
      const rows = await selectIn<Found>(this.db, text, keys, [this.size]);
      if (rows.length < ROWS_AT_ONCE) yield rows;
      else if (some.length > 1) pending.push(...slices(some, Math.ceil(some.length / 4)));
      else {
        const page = `${query} = $2 and ${order} > $3 order by ${order} limit ${ROWS_AT_ONCE}`;
        for (let after: number | undefined = -1; after !== undefined; await this.pause()) {
          const { rows: next }: { rows: Found[] } = await run<Found>(
            this.db,
            page,
            this.size,
            keys[0],
            after,
          );
          yield next;
          after = next[ROWS_AT_ONCE - 1]?.position;
        }
      }
    }
  }
}

/** What the entries from `start` on have added that could bear on an erasure. */
export async function readChangesSince(db: ReadModels, start: number) {
  const since = async <Row>(select: string, condition = '') =>
    (await run<Row>(db, `select ${select} where idx >= $1 ${condition}`, start)).rows;
  return {
    links: await since<Record<'id' | 'decision' | 'parent', LookupKey | null>>(
      'id, decision, parent from links',
    ),
    cutoffs: await since<{ target: LookupKey; issuer: LookupKey }>(
      'target, issuer from status_facts',
      "and fact <> ''",
    ),
    budgetFacts: await since<{ name: LookupKey }>('name from budget_facts'),
  };
}
