import { MAX_CHAIN_LENGTH } from '#hacp';
import {
  Groups,
  target,
  unique,
  walkChain,
  type Chain,
  type KeyChange,
  type KeyRecord,
  type KeySparing,
} from '#rules';
import { run, selectIn, slices } from '#sql';
import type { LookupKey, MentionRole, ReadModels } from '#storage';
import { keyFromText, keyText, lookupKey, lookupText, OPERATOR } from './lookup-key.js';
import {
  ENTRY_COLUMNS,
  keysOfRows,
  linkOfRow,
  refsOf,
  type EntryRow,
  type FactRow,
  type IndexedLink,
  type KeyHistory,
  type LinkCache,
} from './row-types.js';
import {
  lastStatusFactBefore,
  readStatusFacts,
  statusFactsFrom,
  type StatusFactRow,
  type StatusFacts,
  type StatusScope,
} from './status-facts.js';

const SHORT_TAIL = 16_384;

/** Reads the core projection as it was at `size` entries, however far it has moved on since. */
export class Facts {
  constructor(
    private readonly db: ReadModels,
    private readonly size: number,
    private readonly cache: LinkCache,
  ) {}

  /** Decisions and Mandates by id. */
  async links(ids: Iterable<string>): Promise<Map<string, IndexedLink>> {
    const found = new Map<string, IndexedLink>();
    const absent: LookupKey[] = [];
    for (const id of new Set(ids)) {
      const link = this.cache.get(id);
      if (link && link.index < this.size) found.set(id, link);
      else if (!link) absent.push(lookupKey(id));
    }
    for (const link of await this.linksBy('id', absent)) found.set(link.id, link);
    return found;
  }

  async linksBy(column: 'id' | 'idx', values: readonly (LookupKey | number)[]): Promise<IndexedLink[]> {
    return (await this.rows('links', column, values)).map((row) => {
      const link = linkOfRow(row);
      this.cache.set(link.id, link, { size: 2 * row.fact.length });
      return link;
    });
  }

  /** These objects and everything above them, by id. It follows only the links that `load` gives. */
  async ancestry(
    ids: Iterable<string>,
    load = (some: string[]) => this.links(some),
  ): Promise<Map<string, IndexedLink>> {
    const known = new Map<string, IndexedLink>();
    let wanted = [...ids];
    for (let depth = 0; depth <= MAX_CHAIN_LENGTH && wanted.length > 0; depth++) {
      const found = await load(wanted);
      for (const [id, link] of found) known.set(id, link);
      wanted = [...found.values()].flatMap(refsOf).filter((ref) => !known.has(ref));
    }
    return known;
  }

  /** These ids, and those of the Mandates whose chains lead through one of them, in the form that `keyText` gives. */
  descendants(ids: readonly string[], pause: () => Promise<void>): Promise<string[]> {
    return this.descendantsOfTerms(ids.map(lookupText), pause);
  }

  /** The same for ids that are already in that form. */
  async descendantsOfTerms(ids: readonly string[], pause: () => Promise<void>): Promise<string[]> {
    const found = new Set(ids);
    const under = async (column: 'decision' | 'parent', terms: string[]): Promise<string[]> => {
      const text = (list: string) => `select id from links where +idx < $1 and ${column} in ${list}`;
      const added: string[] = [];
      for (const some of slices(terms, 256)) {
        for (const { id } of await this.select<{ id: LookupKey }>(text, some.map(keyFromText)))
          if (found.size < found.add(keyText(id)).size) added.push(keyText(id));
        await pause();
      }
      return added;
    };
    await under('decision', [...found]);
    for (let depth = 0, level = [...found]; depth <= MAX_CHAIN_LENGTH && level.length > 0; depth++)
      level = await under('parent', level);
    return [...found];
  }

  /** Loads the chains of these ids, and gives a function that walks them. */
  async chains(ids: Iterable<string>): Promise<(id: string) => Chain<IndexedLink>> {
    const known = await this.ancestry(ids);
    return (id) => walkChain(id, (ref) => known.get(ref));
  }

  /** The status facts in the scopes of some chains. */
  async statusFacts(scopes: readonly StatusScope[]): Promise<StatusFacts> {
    const rows = new Map<string, StatusFactRow>();
    for await (const some of readStatusFacts(this.db, this.size, scopes))
      for (const row of some) rows.set(`${row.idx} ${keyText(row.target)}`, row);
    return statusFactsFrom(rows.values());
  }

  /** The targets in these scopes that have a status fact. */
  async affectedTargets(scopes: readonly StatusScope[]): Promise<Set<string>> {
    const affected = new Set<string>();
    for await (const rows of readStatusFacts(this.db, this.size, scopes))
      for (const { target } of rows) affected.add(keyText(target));
    return affected;
  }

  /** The index of the last entry that added a status fact, or -1. */
  lastStatusFact(): Promise<number> {
    return lastStatusFactBefore(this.db, this.size);
  }

  /** The entries that revoke these parties. */
  async partyRevocations(parties: readonly string[]): Promise<number[]> {
    const targets = parties.map((party) => lookupText(target('party-revocation', party)));
    const indexes: number[] = [];
    for await (const rows of readStatusFacts(this.db, this.size, [
      { targets, issuers: [lookupText(OPERATOR)] },
    ]))
      for (const { idx } of rows) indexes.push(idx);
    return indexes;
  }

  /** The rows of the entries at these indexes. */
  entries(indexes: readonly number[]): Promise<EntryRow[]> {
    return this.select(
      (list) => `select ${ENTRY_COLUMNS} from entries where +idx < $1 and idx in ${list}`,
      indexes,
    );
  }

  /** Those of these ids that are a Decision's or Mandate's, erased or not, or a party's that a key or one of those names. */
  async loggedNames(names: readonly string[]): Promise<Set<string>> {
    const keys = unique(names).map(lookupKey);
    const logged = new Set<string>();
    for (const [table, column] of [
      ['links', 'id'],
      ['erased_ids', 'id'],
      ['keys', 'controller'],
      ['mentions', 'name'],
    ]) {
      const text = (list: string) =>
        `select distinct ${column} as name from ${table} where +idx < $1 and ${column} in ${list}`;
      for (const { name } of await this.select<{ name: LookupKey }>(text, keys)) logged.add(keyText(name));
    }
    return new Set(names.filter((name) => logged.has(lookupText(name))));
  }

  /** Keys by id. */
  async keys(ids: Iterable<string>): Promise<Map<string, KeyHistory>> {
    return keysOfRows(await this.rows('keys', 'id', unique(ids).map(lookupKey)));
  }

  /** The ids of the first keys that were registered after an index, by anyone or for one party. */
  async keyIdsAfter(
    index: number,
    limit: number,
    controller?: string,
  ): Promise<{ idx: number; id: string }[]> {
    const [among, ...values] =
      controller === undefined
        ? ['idx > $1 and idx < $2 and material is not null']
        : ['+idx > $1 and +idx < $2 and controller = $3', lookupKey(controller)];
    const text = `select idx, fact from keys where ${among} order by idx limit $${3 + values.length}`;
    const { rows } = await run<FactRow>(this.db, text, index, this.size, ...values, limit);
    return rows.map(({ idx, fact }) => ({ idx, id: (JSON.parse(fact) as KeyRecord).verificationMethod }));
  }

  /** Every retirement and compromise. */
  async keyChanges(): Promise<KeyChange[]> {
    const { rows } = await run<FactRow>(
      this.db,
      'select fact from keys where +idx < $1 and material is null',
      this.size,
    );
    return rows
      .map(({ fact }) => JSON.parse(fact) as KeyChange | KeySparing)
      .filter((record) => 'change' in record);
  }

  /** The keys that these parties control, or that have this key material. */
  keysBy(column: 'controller' | 'material', values: Iterable<string>): Promise<Map<string, KeyHistory>> {
    return this.keysByLookupKey(column, unique(values).map(lookupKey));
  }

  /** These keys under all their ids, and every other key of whoever holds one: all that their compromise can reach. */
  async keysAround(ids: readonly string[]): Promise<Map<string, KeyHistory>> {
    const material = [...(await this.keys(ids)).values()].map(({ state }) => state.publicKeyJwk.x);
    const same = await this.keysBy('material', material);
    return this.keysBy(
      'controller',
      [...same.values()].map(({ state }) => state.controller),
    );
  }

  async keysByLookupKey(
    column: 'controller' | 'material',
    values: readonly LookupKey[],
  ): Promise<Map<string, KeyHistory>> {
    const rows = await this.rows('keys', column, values);
    return this.keys(rows.map(({ fact }) => (JSON.parse(fact) as KeyRecord).verificationMethod));
  }

  /** Those of these Co-Op sessions, by digest, that are erased. */
  async erasedSessions(sessions: readonly string[]): Promise<Set<string>> {
    const text = (list: string) =>
      `select id from entries where +idx < $1 and kind = 'coop-erasure' and id in ${list}`;
    const erased = new Set(
      (await this.select<{ id: LookupKey }>(text, sessions.map(lookupKey))).map(({ id }) => keyText(id)),
    );
    return new Set(sessions.filter((session) => erased.has(lookupText(session))));
  }

  /** The entries that erase a Co-Op session, from an index on, in log order. */
  async erasures(from = 0): Promise<number[]> {
    // A short tail of the log is read by its primary key. For a long one, the index of all erasures is cheaper.
    const text =
      this.size - from <= SHORT_TAIL
        ? "select idx from entries where idx < $1 and idx >= $2 and kind || '' = 'coop-erasure'"
        : "select idx from entries where +idx < $1 and +idx >= $2 and kind = 'coop-erasure' order by id";
    const { rows } = await run<{ idx: number }>(this.db, text, this.size, from);
    return rows.map(({ idx }) => idx).sort((a, b) => a - b);
  }

  /** The entries that mention these names in a role, in log order. */
  async mentioning(role: MentionRole, names: readonly string[]): Promise<Groups<string, number>> {
    const byKey = new Map(names.map((name) => [lookupText(name), name]));
    const text = (list: string) =>
      `select idx, name from mentions where +idx < $1 and role = $2 and name in ${list}`;
    const found = new Groups<string, number>();
    const rows = await this.select<{ idx: number; name: LookupKey }>(text, unique(names).map(lookupKey), [
      role,
    ]);
    for (const { idx, name } of rows.sort((a, b) => a.idx - b.idx))
      found.add(byKey.get(keyText(name)) ?? '', idx);
    return found;
  }

  /**
   * Runs a query in which `$1` is the size, over any number of values. Write `+idx < $1`: without the plus, a planner
   * with poor statistics may serve that condition from the primary key, and so read the whole log.
   */
  private select<Row>(
    text: (list: string) => string,
    values: readonly unknown[],
    fixed: readonly unknown[] = [],
  ): Promise<Row[]> {
    return selectIn<Row>(this.db, text, values, [this.size, ...fixed]);
  }

  private rows(table: 'links' | 'keys', column: string, keys: readonly unknown[]): Promise<FactRow[]> {
    return this.select(
      (list) => `select idx, fact from ${table} where +idx < $1 and ${column} in ${list}`,
      keys,
    );
  }
}
