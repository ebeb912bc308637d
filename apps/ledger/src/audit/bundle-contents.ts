import { sql } from 'kysely';
import type { RecordQuery } from '#evidence';
import { cutoffsOf } from '#rules';
import { list, type LookupKey } from '#storage';
import { refsOf, type KeyHistory } from '../log/facts.js';
import { keyText, lookupKey } from '../log/lookup-key.js';
import { spareTime } from '../turns/spare-time.js';
import { anyOf, filtersOf, referringTo, type Subquery } from './filters.js';
import { IndexSet } from './index-set.js';
import type { Reader } from './reader.js';
import type { Row } from './scope.js';

const SLICE = 128;

/** Lookup keys that are each followed up once. */
class Agenda {
  private readonly seen = new Set<string>();
  private readonly pending: LookupKey[] = [];

  add(key: LookupKey | null): void {
    if (!key || this.seen.has(keyText(key))) return;
    this.seen.add(keyText(key));
    this.pending.push(key);
  }

  /** Includes the keys that are added while it runs. */
  async *takeAll(): AsyncGenerator<LookupKey[]> {
    while (this.pending.length > 0) {
      await spareTime();
      yield this.pending.splice(-SLICE);
    }
  }
}

/** Which entries a bundle holds: those that its query selects, and everything that they depend on. */
export class BundleContents {
  readonly selected: IndexSet;
  /** Included as a bare leaf. What these depend on is not followed, since that would tell of it. */
  readonly withheld: IndexSet;
  /** Envelopes and Receipts. */
  readonly activity: IndexSet;
  /** Everything else. */
  readonly authority: IndexSet;
  /** The Decisions and Mandates among `authority` that the reader may see. */
  readonly links: IndexSet;

  private readonly refs = new Agenda();
  private readonly signers = new Agenda();
  private readonly decisions = new Agenda();
  private lastAllow = { index: -1, time: -Infinity };

  private constructor(private readonly reader: Reader) {
    const set = () => new IndexSet(reader.snapshot.size);
    [this.selected, this.withheld, this.activity, this.authority, this.links] = [
      set(),
      set(),
      set(),
      set(),
      set(),
    ];
  }

  static async of(reader: Reader, query: RecordQuery): Promise<BundleContents> {
    const contents = new BundleContents(reader);
    contents.authority.add(0);
    for await (const rows of reader.scan(filtersOf(query))) await contents.select(rows);
    await contents.addChains();
    await contents.addEarlierAllows();
    await contents.addChains();
    await contents.addKeys();
    return contents;
  }

  private async select(rows: Row[]): Promise<void> {
    for (const { idx, verdict, claimed_at } of rows) {
      this.selected.add(idx);
      if (verdict === 'ALLOW')
        this.lastAllow = { index: idx, time: Math.max(this.lastAllow.time, claimed_at) };
    }
    await this.add({ visible: rows, hidden: [] });
  }

  private async add(
    { visible, hidden }: { visible: Row[]; hidden: number[] },
    hiddenIn = this.authority,
  ): Promise<void> {
    for (const index of hidden) if (hiddenIn.add(index)) this.withheld.add(index);
    const actions: LookupKey[] = [];
    for (const { idx, kind, ref, signer, action } of visible) {
      if (!(kind === 'receipt' || kind === 'action-envelope' ? this.activity : this.authority).add(idx))
        continue;
      this.refs.add(ref);
      if (kind !== 'party-revocation') this.signers.add(signer);
      if (action) actions.push(action);
    }
    if (actions.length > 0) await this.add(await this.reader.lookUp('digest', actions), this.activity);
  }

  /** Each object referred to, the chain above it, and whatever ends or supersedes that chain. */
  private async addChains(): Promise<void> {
    const { facts } = this.reader.snapshot;
    for await (const keys of this.refs.takeAll()) {
      const named = await facts.linksByKey(keys);
      await this.add(
        await this.reader.lookUp(
          'idx',
          named.map(({ index }) => index),
        ),
      );
      const links = named.filter(({ index }) => !this.withheld.has(index));
      for (const link of links) {
        this.links.add(link.index);
        this.decisions.add(lookupKey(link.kind === 'decision' ? link.id : link.decisionRef));
        for (const ref of refsOf(link)) this.refs.add(lookupKey(ref));
      }
      const decisions = links.filter(({ kind }) => kind === 'decision').map(({ index }) => index);
      for (const index of await this.reader.snapshot.coopEvidenceOf(decisions)) this.authority.add(index);
      // By id as well as by controller: an organization's key may have signed for the principal.
      this.addKeyHistories(await facts.keys(links.map(({ key }) => key)));

      const chainOf = await facts.chains(links.map(({ id }) => id));
      const chains = links.map(({ id }) => chainOf(id));
      const marks = await facts.marks(chains);
      const bearing = chains.flatMap((chain) => [
        ...cutoffsOf(chain, marks.cutoffsAt),
        ...marks.supersessionsOf(chain),
      ]);
      await this.add(await this.reader.lookUp('idx', [...new Set(bearing.map(({ index }) => index))]));
    }
  }

  /** A replay or an exceeded total shows only beside the ALLOWs that came before, by the log or by their own clock. */
  private async addEarlierAllows(): Promise<void> {
    const { index, time } = this.lastAllow;
    if (index < 0) return;
    for await (const keys of this.decisions.takeAll()) {
      const mandates: Subquery = ({ size }) =>
        sql`select id from links where decision in ${list(keys)} and idx < ${size}`;
      const isEarlierAllow = () => sql`verdict = 'ALLOW' and (idx < ${index} or claimed_at <= ${time})`;
      for await (const visible of this.reader.scan([anyOf(referringTo(mandates)), isEarlierAllow]))
        await this.add({ visible, hidden: [] });
    }
  }

  private async addKeys(): Promise<void> {
    const { facts } = this.reader.snapshot;
    for await (const controllers of this.signers.takeAll())
      this.addKeyHistories(await facts.keysByLookupKey('controller', controllers));
  }

  /** A record cannot be checked without its key, so whoever may see the one is given the other. */
  private addKeyHistories(keys: Map<string, KeyHistory>): void {
    for (const index of [...keys.values()].flatMap(({ indexes }) => indexes)) {
      this.authority.add(index);
      this.withheld.delete(index);
    }
  }
}
