import type { LoggedRecord } from '#api';
import type { RecordQuery } from '#evidence';
import {
  ACTOR_FILTERS,
  groupBy,
  involves,
  leadsTo,
  RECEIVER_KINDS,
  standingOf,
  unique,
  walkChain,
  type Chain,
  type Selectable,
} from '#rules';
import { yieldToRequests } from '#scheduling';
import type { LookupKey } from '#storage';
import {
  filtersOf,
  isErased,
  keyText,
  loggedRecordOf,
  lookupText,
  type EntryRow,
  type Filter,
  type IndexedLink,
  type Scan,
  type Snapshot,
} from '../core/index.js';
import { scopeOf, type Scope } from './scope.js';

/** What to search for. The filters follow references through the whole log, so `confirm` has the last word. */
export interface Search {
  filters: readonly Filter[];
  /** Keeps the rows that match by what the reader may see alone. Otherwise a match would tell of a hidden record. */
  confirm?: (rows: EntryRow[]) => Promise<EntryRow[]>;
}

/** Asks where a row leads, by the Decisions and Mandates that `find` gives. */
export type Leads = (
  entry: Pick<Selectable, 'kind' | 'refs' | 'action'>,
  find: (id: string) => IndexedLink | undefined,
) => boolean;

/** Searches one snapshot on behalf of one reader. Whatever it returns, the reader may see. */
export class Reader {
  private constructor(
    readonly snapshot: Snapshot,
    readonly isLimited: boolean,
    private readonly scope: Scope,
    private readonly signal?: AbortSignal,
  ) {}

  /** Await this between steps of long work. It throws once nobody waits for the answer any more. */
  pause(): Promise<void> {
    return yieldToRequests(this.signal);
  }

  static async of(snapshot: Snapshot, parties?: readonly string[], signal?: AbortSignal): Promise<Reader> {
    return new Reader(snapshot, parties !== undefined, await scopeOf(snapshot, parties), signal);
  }

  searchFor(query: RecordQuery, ...more: Filter[]): Search {
    const filters = [...filtersOf(query), ...more];
    const { decision, mandate, under } = query;
    const names = [decision, mandate, under, ...ACTOR_FILTERS.map((name) => query[name])].filter(
      (name) => name !== undefined,
    );
    if (names.length === 0 || !this.isLimited) return { filters };
    const matches: Leads = (entry, find) => leadsTo(query, entry.refs, find) && involves(query, entry, find);
    return { filters, confirm: (rows) => this.leading(rows, matches, names, query.receiver !== undefined) };
  }

  async *scan({ filters, confirm }: Search, scan: Scan = {}): AsyncGenerator<EntryRow[]> {
    const index = await this.snapshot.search();
    for await (const rows of index.scan([...filters, ...this.scope.candidates], {
      ...scan,
      signal: this.signal,
    })) {
      const visible = await this.scope.visible(rows);
      yield confirm ? await confirm(visible) : visible;
    }
  }

  /** The first `count` entries that match. */
  async first(count: number, search: Search, { cursor, order }: Scan = {}): Promise<EntryRow[]> {
    const found: EntryRow[] = [];
    for await (const rows of this.scan(search, { cursor, order, rowsPerQuery: Math.max(count, 32) })) {
      if (found.push(...rows) >= count) break;
    }
    return found.slice(0, count);
  }

  /**
   * The rows that pass a test of what they lead to. A row holds only hashes, so of its names the test is given those
   * among `names`, and the ids of the Decisions and Mandates that the reader may see.
   */
  async leading(
    rows: EntryRow[],
    leads: Leads,
    names: readonly string[] = [],
    withReceivers = false,
  ): Promise<EntryRow[]> {
    const own = rows.filter(({ kind }) => kind === 'action-envelope');
    const envelopes = new Map(
      [...own, ...(await this.envelopesOf(rows)).visible].map((row) => [keyText(row.digest), row]),
    );
    const { visible: others } = await this.lookUp(
      'action',
      withReceivers ? own.map(({ digest }) => digest) : [],
    );
    const othersOf = groupBy(others, ({ action }) => action && keyText(action));
    const envelopeOf = ({ action, digest }: EntryRow) => envelopes.get(keyText(action ?? digest));
    const refsOf = (row: EntryRow) => [row.ref, envelopeOf(row)?.ref].flatMap((key) => key ?? []);

    const named = await this.onlyVisible(await this.snapshot.facts.linksBy('id', rows.flatMap(refsOf)));
    const links = await this.ancestry(named.map(({ id }) => id));
    const texts = new Map([...names, ...links.keys()].map((name) => [lookupText(name), name]));
    const textOf = (key?: LookupKey | null) => (key ? texts.get(keyText(key)) : undefined);

    return rows.filter((row) => {
      const envelope = envelopeOf(row);
      const answers = (row.action ? [row] : othersOf.of(keyText(row.digest))).filter(isByReceiver);
      const action = {
        digest: textOf(row.action ?? envelope?.digest),
        agent: textOf(envelope?.signer),
        type: textOf(envelope?.action_type),
        receivers: answers.flatMap(({ signer }) => textOf(signer) ?? []),
      };
      const refs = refsOf(row).flatMap((key) => textOf(key) ?? []);
      return leads({ kind: row.kind, refs, action }, (id) => links.get(id));
    });
  }

  /** The chains of these ids, each as far up as the reader can follow it. */
  async chains(ids: readonly string[]): Promise<(id: string) => Chain<IndexedLink>> {
    const links = await this.ancestry(ids);
    return (id) => walkChain(id, (ref) => links.get(ref));
  }

  async onlyVisible(links: readonly IndexedLink[]): Promise<IndexedLink[]> {
    if (!this.isLimited) return [...links];
    const { visible } = await this.lookUp('idx', unique(links.map(({ index }) => index)));
    const shown = new Set(visible.map(({ idx }) => idx));
    return links.filter(({ index }) => shown.has(index));
  }

  /** The envelopes that these Receipts and extension records are about. They may give the digest of any record, and only an envelope counts. */
  async envelopesOf(rows: readonly EntryRow[]): Promise<{ visible: EntryRow[]; hidden: EntryRow[] }> {
    const { visible, hidden } = await this.lookUp(
      'digest',
      rows.flatMap(({ action }) => action ?? []),
    );
    const isEnvelope = ({ kind }: EntryRow) => kind === 'action-envelope';
    return { visible: visible.filter(isEnvelope), hidden: hidden.filter(isEnvelope) };
  }

  /** Entries by an indexed column, in log order: those that the reader may see, and the rest. Erased ones are in neither. */
  async lookUp(
    column: 'idx' | 'id' | 'digest' | 'action',
    values: readonly (number | LookupKey)[],
  ): Promise<{ visible: EntryRow[]; hidden: EntryRow[] }> {
    if (values.length === 0) return { visible: [], hidden: [] };
    const rows =
      column === 'idx'
        ? (await this.snapshot.facts.entries(values as number[])).filter(({ erasure }) => erasure === null)
        : await (await this.snapshot.search()).lookUp(column, values as LookupKey[]);
    const visible = await this.scope.visible(rows.sort((a, b) => a.idx - b.idx));
    const shown = new Set(visible);
    return { visible, hidden: rows.filter((row) => !shown.has(row)) };
  }

  /** Whole records, with their proofs. One that has been erased since its row was read is left out. */
  async records(rows: readonly EntryRow[]): Promise<LoggedRecord[]> {
    const events = (await this.snapshot.provenOrErased(rows.map(({ idx }) => idx))).flatMap((event) =>
      isErased(event) ? [] : event,
    );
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

  private ancestry(ids: readonly string[]): Promise<Map<string, IndexedLink>> {
    const { facts } = this.snapshot;
    return facts.ancestry(ids, async (some) => {
      const links = await this.onlyVisible([...(await facts.links(some)).values()]);
      return new Map(links.map((link) => [link.id, link]));
    });
  }
}

const isByReceiver = (row: EntryRow): boolean => RECEIVER_KINDS.some((kind) => kind === row.kind);

/** Whether a status must name no superseding Decision, given as much of its chain as the reader can follow. */
export const hidesSuperseders = (reader: Reader, chain: Chain): boolean =>
  reader.isLimited && chain.missing.length > 0;
