import { closableIn, type ErasedChain } from '#audit';
import type { RecordQuery } from '#evidence';
import { cutoffsOf, decisionIdOf, decisiveCutoffs, isAction, unique } from '#rules';
import type { LookupKey } from '#storage';
import type { Leads, Reader, Search } from '../../access/index.js';
import {
  earlierAllows,
  keyText,
  lookupKey,
  lookupText,
  refsOf,
  statusScopeOf,
  type EntryRow,
  type IndexedLink,
  type KeyHistory,
} from '../../core/index.js';
import { restOfActions, spendingUnder } from './budget-context.js';
import { IndexSet } from './index-set.js';

const SLICE = 128;

/**
 * A verifier of an earlier release cannot read these kinds, so a filter on times or ids does not bring them in. The
 * checkpoint line lists the steps of rotations, and `addErasures` adds the erasures that matter.
 */
const ONLY_IF_ASKED = ['ledger-key', 'erasure'];

/** Lookup keys that are each followed up once. */
class Worklist {
  private readonly seen = new Set<string>();
  private readonly pending: LookupKey[] = [];

  add(key: LookupKey | null): void {
    if (!key || this.seen.has(keyText(key))) return;
    this.seen.add(keyText(key));
    this.pending.push(key);
  }

  /** Includes the keys that are added while it runs. */
  async *takeAll(reader: Reader): AsyncGenerator<LookupKey[]> {
    while (this.pending.length > 0) {
      await reader.pause();
      yield this.pending.splice(-SLICE);
    }
  }
}

/** Gives the other Co-Op entries that a verdict on these depends on, as far as the bundle discloses them. */
export type ContextOf = (cited: number[]) => Promise<number[]>;

/** Which entries a bundle holds: those that its query selects, and everything that they depend on. */
export class BundleContents {
  readonly selected: IndexSet;
  /** Included as a bare leaf. What these depend on is not followed, since that would tell of it. */
  readonly withheld: IndexSet;
  /** Envelopes, Receipts and extension records. */
  readonly activity: IndexSet;
  /** Everything else. */
  readonly authority: IndexSet;
  /** The Decisions and Mandates among `authority` that the reader may see. */
  readonly links: IndexSet;
  /** The closed Decisions, by log index, that entries in the bundle are under. A limited reader's are those that it sees a link of. */
  readonly closed = new Set<number>();

  private readonly refs = new Worklist();
  private readonly signers = new Worklist();
  private readonly decisions = new Worklist();
  /** The Mandates that the entries in `activity` name. */
  private readonly actedUnder = new Map<string, LookupKey>();
  private lastAllow = { index: -1, time: -Infinity };

  private constructor(
    private readonly reader: Reader,
    private readonly contextOf: ContextOf,
  ) {
    const set = () => new IndexSet(reader.snapshot.size);
    [this.selected, this.withheld, this.activity, this.authority, this.links] = [
      set(),
      set(),
      set(),
      set(),
      set(),
    ];
  }

  static async of(reader: Reader, query: RecordQuery, contextOf: ContextOf): Promise<BundleContents> {
    const contents = new BundleContents(reader, contextOf);
    contents.authority.add(0);
    const search = reader.searchFor(query);
    const isWhole = search.filters.length === 0 && !reader.isLimited;
    const isWanted = ({ kind }: EntryRow) => !ONLY_IF_ASKED.includes(kind) || isWhole || query.kind === kind;
    for await (const rows of reader.scan(search, { withErased: isWhole }))
      await contents.select(rows.filter(isWanted));
    const selectedUnder = [...contents.actedUnder.values()];
    await contents.addChains();
    await contents.addEarlierAllows();
    if (search.filters.length > 0) {
      for await (const rows of spendingUnder(reader, selectedUnder)) await contents.add(rows);
      for await (const rows of restOfActions(reader, contents.activity)) await contents.add(rows);
    }
    await contents.addChains();
    await contents.addKeys();
    return contents;
  }

  /** Adds the erasure entries that name some Decisions. A party-limited reader gets only the leaf of each one's first. */
  addErasures(chains: readonly ErasedChain[], { selected }: { selected: boolean }): void {
    const { isLimited, snapshot } = this.reader;
    for (const index of chains.flatMap(({ erasures }) => (isLimited ? erasures[0] : erasures))) {
      if (index >= snapshot.size) continue;
      this.authority.add(index);
      if (selected) this.selected.add(index);
      if (isLimited) this.withheld.add(index);
    }
  }

  private async select(found: EntryRow[]): Promise<void> {
    for (const { idx } of found.filter(({ erasure }) => erasure !== null)) {
      this.selected.add(idx);
      this.authority.add(idx);
    }
    const rows = found.filter(({ erasure }) => erasure === null);
    for (const { idx, verdict, claimed_at } of rows) {
      this.selected.add(idx);
      if (verdict === 'ALLOW')
        this.lastAllow = { index: idx, time: Math.max(this.lastAllow.time, claimed_at) };
    }
    await this.add(rows);
    await this.addReceiptsBeside(rows);
  }

  /**
   * Without its Receipts, an envelope would look as if it had none. Without the earlier ALLOWs of its envelope, an ALLOW
   * would look like the first, and `addEarlierAllows` finds those only under a Mandate that is logged and visible.
   */
  private async addReceiptsBeside(rows: EntryRow[]): Promise<void> {
    const actions = new Map<string, LookupKey>();
    const envelopes = new Set<string>();
    const lastAllows = new Map<string, number>();
    for (const { idx, kind, digest, action, verdict } of rows) {
      const key = kind === 'action-envelope' ? digest : verdict === 'ALLOW' ? action : null;
      if (!key) continue;
      const text = keyText(key);
      actions.set(text, key);
      if (kind === 'action-envelope') envelopes.add(text);
      else lastAllows.set(text, idx);
    }
    const isNeeded = ({ idx, action, verdict }: EntryRow): boolean => {
      const text = action ? keyText(action) : '';
      return envelopes.has(text) || (verdict === 'ALLOW' && idx < (lastAllows.get(text) ?? -1));
    };
    await this.add((await this.reader.lookUp('action', [...actions.values()])).visible.filter(isNeeded));
  }

  /** Adds entries that the reader may see, and notes what they depend on. */
  private async add(rows: readonly EntryRow[]): Promise<void> {
    const added = rows.filter((row) => this.sectionOf(row).add(row.idx));
    for (const { kind, ref, signer } of added) {
      this.refs.add(ref);
      if (ref && isAction(kind)) this.actedUnder.set(keyText(ref), ref);
      if (kind !== 'party-revocation') this.signers.add(signer);
    }
    if (!added.some(({ action }) => action)) return;
    const { visible, hidden } = await this.reader.envelopesOf(added);
    await this.add(visible);
    if (hidden.length === 0) return;
    // A receiver is shown that its envelope was logged. A stranger, who cannot see the envelope's Mandate, is not.
    const links = await this.reader.snapshot.facts.linksBy(
      'id',
      hidden.flatMap(({ ref }) => ref ?? []),
    );
    const shown = new Set((await this.reader.onlyVisible(links)).map(({ id }) => lookupText(id)));
    this.withhold(hidden.filter(({ ref }) => ref && shown.has(keyText(ref))));
  }

  private withhold(rows: readonly EntryRow[]): void {
    for (const row of rows) if (this.sectionOf(row).add(row.idx)) this.withheld.add(row.idx);
  }

  /** Adds entries that a signed status rests on, and that a verifier therefore needs at least the leaves of. */
  private async addOrWithhold(indexes: Iterable<number>): Promise<void> {
    const { visible, hidden } = await this.reader.lookUp('idx', unique(indexes));
    await this.add(visible);
    this.withhold(hidden);
  }

  private sectionOf({ kind }: EntryRow): IndexSet {
    return isAction(kind) ? this.activity : this.authority;
  }

  /** Each object referred to that the reader may see, the chain above it, and whatever ends or supersedes that chain. */
  private async addChains(): Promise<void> {
    const { facts } = this.reader.snapshot;
    for await (const some of this.refs.takeAll(this.reader)) {
      const links = await this.reader.onlyVisible(await facts.linksBy('id', some));
      const above = await facts.links(links.flatMap(refsOf));
      await this.noteClosed(some, links);
      await this.addOrWithhold([...links, ...above.values()].map(({ index }) => index));
      for (const link of links) {
        this.links.add(link.index);
        this.decisions.add(lookupKey(decisionIdOf(link)));
      }
      // By id as well as by controller: an organization's key may have signed for the principal.
      const keys = await facts.keys(links.map(({ key }) => key));
      this.addKeyHistories(keys);
      // A successor cannot be checked without the keys before it.
      for (const { state } of keys.values())
        if (state.vouchedBy) this.signers.add(lookupKey(state.controller));
      await this.addCoopEvidence(links.filter(({ kind }) => kind === 'decision').map(({ index }) => index));
      await this.addStatusFacts(links);
    }
  }

  private async noteClosed(refs: readonly LookupKey[], links: readonly IndexedLink[]): Promise<void> {
    const { isLimited, snapshot } = this.reader;
    if (snapshot.erasures.last === 0) return;
    const chainOf = await snapshot.facts.chains(links.map(({ id }) => id));
    const above = links.flatMap(({ id }) => closableIn(chainOf(id))).map(lookupKey);
    for (const decision of await snapshot.erasures.decisionsOf(isLimited ? above : [...refs, ...above]))
      this.closed.add(decision);
  }

  private async addCoopEvidence(decisions: number[]): Promise<void> {
    const cited = await this.reader.snapshot.coopEvidenceOf(decisions);
    for (const index of [...cited, ...(await this.contextOf(cited))]) this.authority.add(index);
  }

  private async addStatusFacts(links: readonly IndexedLink[]): Promise<void> {
    const { facts } = this.reader.snapshot;
    const ids = links.map(({ id }) => id);
    const [wholeChainOf, shownChainOf] = [await facts.chains(ids), await this.reader.chains(ids)];
    const { cutoffsAt, supersessionClaims } = await facts.statusFacts(
      ids.map(wholeChainOf).map(statusScopeOf),
    );
    const [cutoffs, superseders] = [new Set<number>(), new Set<number>()];
    for (const id of ids) {
      // Of what ends a hidden part of the chain, only what the signed status names.
      const named = decisiveCutoffs(cutoffsOf(wholeChainOf(id), cutoffsAt));
      for (const { index } of [...cutoffsOf(shownChainOf(id), cutoffsAt), ...named]) cutoffs.add(index);
      for (const index of supersessionClaims(shownChainOf(id))) superseders.add(index);
    }
    await this.addOrWithhold(cutoffs);
    await this.add((await this.reader.lookUp('idx', [...superseders])).visible);
  }

  /** A replay or an exceeded total shows only beside the ALLOWs that came before, by the log or by their own clock. */
  private async addEarlierAllows(): Promise<void> {
    const { index, time } = this.lastAllow;
    if (index < 0) return;
    for await (const decisions of this.decisions.takeAll(this.reader)) {
      const wanted = new Set(decisions.map(keyText));
      const isUnderOne: Leads = ({ refs }, find) =>
        refs.map(find).some((link) => link && wanted.has(lookupText(decisionIdOf(link))));
      const search: Search = {
        filters: earlierAllows(decisions, index, time),
        confirm: this.reader.isLimited ? (rows) => this.reader.leading(rows, isUnderOne) : undefined,
      };
      for await (const rows of this.reader.scan(search)) await this.add(rows);
    }
  }

  private async addKeys(): Promise<void> {
    const { facts } = this.reader.snapshot;
    for await (const controllers of this.signers.takeAll(this.reader))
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
