import {
  audiencesAmong,
  ChainUnderAudit,
  closableIn,
  closerOf,
  mandateRefOf,
  type ChainStanding,
} from '#audit';
import { proofOf } from '#hacp';
import {
  cutoffOf,
  cutoffsOf,
  isKeyRegistration,
  linkOf,
  linksOf,
  maySupersede,
  unique,
  walkChain,
  type Action,
  type AuditFacts,
  type Chain,
  type Cutoff,
  type Entry,
  type KeyState,
  type Link,
  type LinkEntry,
} from '#rules';
import { slices } from '#sql';
import { statusScopeOf, type IndexedLink, type LogView, type Snapshot } from '../../../core/index.js';
import { eventsLeft, RECORDS_AT_ONCE, type Batch } from './batch.js';

type Superseder = ReturnType<AuditFacts['supersedersOf']>[number] & { index: number };

/** Past this much JSON, everything is forgotten and read again as it is needed. */
const MAX_BYTES = 8 * 1024 * 1024;

/** Like `Map.get`, but a fact that was not loaded must never pass for one that does not exist. */
function loaded<V>(facts: Map<string, V>, name: string): V {
  if (!facts.has(name)) throw new RangeError('an audit fact was asked for before it was loaded');
  return facts.get(name) as V;
}

/** What the audit's rules ask about keys, chains and cutoffs, as of the batch that is being judged. Load it first. */
export class Authority implements AuditFacts {
  private bytes = 0;
  private readonly linksById = new Map<string, LinkEntry>();
  private readonly chains = new Map<string, ChainUnderAudit>();
  /** The ids whose chains lack a link, and so may grow. */
  private readonly incomplete = new Set<string>();
  private readonly closers = new Map<string, number>();
  private readonly cutoffs = new Map<string, Cutoff[]>();
  private readonly superseders = new Map<string, Superseder[]>();
  private readonly keys = new Map<string, KeyState | undefined>();
  private readonly compromises = new Map<string, Cutoff[]>();
  private readonly receiverKeys = new Map<string, (KeyState & { index: number })[]>();
  private readonly receivers = new Map<string, boolean>();

  /** An erasure counts however long after the batch it is logged, since the bodies are gone either way. */
  constructor(
    private readonly pause: () => Promise<void>,
    private readonly erasures: Snapshot['erasures'],
  ) {}

  /** Updates or forgets what a batch changes. */
  begin({ events }: Batch): void {
    for (const { entry, header } of events) {
      if (entry.kind === 'decision' || entry.kind === 'mandate') {
        for (const id of this.incomplete) for (const facts of [this.chains, this.cutoffs]) facts.delete(id);
        this.incomplete.clear();
      }
      if (header.feed) this.cutoffs.clear();
      if (entry.kind === 'decision') this.addSuperseder(entry, entry.record.supersedes ?? []);
      if (isKeyRegistration(entry) || entry.kind === 'key-change') this.forgetKeys();
    }
  }

  /** Keeps memory bounded. Call it only where nothing that was loaded is needed any more. */
  trim(): void {
    if (this.bytes < MAX_BYTES) return;
    for (const facts of [
      this.linksById,
      this.chains,
      this.incomplete,
      this.closers,
      this.cutoffs,
      this.superseders,
    ])
      facts.clear();
    this.forgetKeys();
    this.bytes = 0;
  }

  /** Loads what `receiptFindings` needs for these Receipts. */
  async load(actions: readonly Action[], log: LogView): Promise<void> {
    await this.loadChains(
      actions.flatMap((action) => [mandateRefOf(action), action.receipt.mandateRef]),
      log,
    );
    await this.loadStandings(
      actions.filter(({ receipt }) => receipt.verdict === 'ALLOW').map(mandateRefOf),
      log,
    );
    const signed = actions.flatMap(({ receipt, envelope }) => (envelope ? [receipt, envelope] : [receipt]));
    await this.loadKeys(
      signed.map(({ proof }) => proof.verificationMethod),
      log,
    );
    await this.loadVerifiers(
      actions.map(({ receipt }) => receipt.verifier),
      log,
    );
  }

  /** Loads the audiences that these verifiers are registered for. */
  async loadVerifiers(verifiers: readonly string[], log: LogView): Promise<void> {
    for (const verifier of absentFrom(this.receiverKeys, verifiers)) {
      const keys = [...(await log.facts.keysBy('controller', [verifier])).values()];
      const logged = keys.map(({ state, indexes: [index = 0] }) => ({ ...state, index }));
      this.receiverKeys.set(
        verifier,
        logged.sort((a, b) => a.index - b.index),
      );
      this.bytes += JSON.stringify(logged).length;
    }
  }

  /** Loads what `answers` needs besides: who is registered for the audiences of these Mandates. */
  async loadReceivers(ids: readonly string[], log: LogView): Promise<void> {
    const audiences = absentFrom(
      this.receivers,
      unique(ids).flatMap((id) => loaded(this.chains, id).leaf?.audience ?? []),
    );
    if (audiences.length === 0) return;
    const registered = await log.facts.mentioning('receiver', audiences);
    for (const audience of audiences) {
      this.receivers.set(audience, registered.has(audience));
      this.bytes += audience.length;
    }
  }

  async loadChains(ids: readonly string[], log: LogView): Promise<void> {
    const absent = absentFrom(this.chains, ids);
    if (absent.length === 0) return;
    const chainOf = await this.withoutClosed(absent, await log.facts.chains(absent));
    const unread = unique(absent.map(chainOf).flatMap(linksOf)).filter(({ id }) => !this.linksById.has(id));
    for (const some of slices(unread, RECORDS_AT_ONCE)) await this.readLinks(some, log);
    for (const id of absent) {
      // The walk is not repeated here: it would take a link of the wrong kind, which is not loaded, for a missing one.
      const { mandates, decisions, ...gaps } = chainOf(id);
      const withEntry = <L extends Link>(link: L) => loaded(this.linksById, link.id) as L & LinkEntry;
      const chain = { ...gaps, mandates: mandates.map(withEntry), decisions: decisions.map(withEntry) };
      this.chains.set(id, new ChainUnderAudit(chain));
      if (chain.missing.length > 0) this.incomplete.add(id);
      this.bytes += id.length + 200;
      await this.pause();
    }
  }

  /** Notes which of these chains are closed. Such a chain counts as missing, however much of it is still there. */
  private async withoutClosed(
    ids: readonly string[],
    chainOf: (id: string) => Chain<IndexedLink>,
  ): Promise<(id: string) => Chain<IndexedLink>> {
    if (this.erasures.last === 0) return chainOf;
    const erased = await this.erasures.ofIds(ids.map(chainOf).flatMap(closableIn));
    for (const id of ids) {
      const closer = closerOf(chainOf(id), (each) => erased.get(each)?.closedBy);
      if (closer !== undefined) this.closers.set(id, closer);
    }
    return (id) => (this.closers.has(id) ? walkChain<IndexedLink>(id, () => undefined) : chainOf(id));
  }

  closerOf(id: string): number | undefined {
    loaded(this.chains, id);
    return this.closers.get(id);
  }

  /** Knows every link of the chains that are loaded. */
  readonly find = (id: string): LinkEntry | undefined => this.linksById.get(id);

  standingOf(id: string): ChainStanding {
    return { under: loaded(this.chains, id), cutoffs: this.cutoffsOf(id) };
  }

  chain(id: string): Chain<LinkEntry> {
    return loaded(this.chains, id).chain;
  }

  cutoffsOf(id: string): Cutoff[] {
    return loaded(this.cutoffs, id);
  }

  compromisesOf(keyId: string): Cutoff[] {
    return loaded(this.compromises, keyId);
  }

  supersedersOf(decisionId: string): Superseder[] {
    return loaded(this.superseders, decisionId);
  }

  key(id: string): KeyState | undefined {
    return loaded(this.keys, id);
  }

  audiencesOf(verifier: string, by?: { index: number; time: number }): string[] {
    return audiencesAmong(loaded(this.receiverKeys, verifier), by);
  }

  hasReceiver(audience: string): boolean {
    return loaded(this.receivers, audience);
  }

  private forgetKeys(): void {
    for (const facts of [this.keys, this.compromises, this.receiverKeys, this.receivers]) facts.clear();
  }

  private async readLinks(links: readonly IndexedLink[], log: LogView): Promise<void> {
    for (const [i, { entry, recordJson }] of (await log.events(links.map(({ index }) => index))).entries()) {
      const link = links[i];
      if (link && (entry.kind === 'decision' || entry.kind === 'mandate'))
        this.linksById.set(link.id, { ...link, entry });
      this.bytes += recordJson.length;
    }
    await this.pause();
  }

  /** Loads the cutoffs and superseding Decisions of chains that are loaded. */
  async loadStandings(ids: readonly string[], log: LogView): Promise<void> {
    const absent = absentFrom(this.cutoffs, ids).map((id) => ({ id, chain: this.chain(id) }));
    if (absent.length === 0) return;
    const linked = absent.map(({ chain }) => chain).filter((chain) => linksOf(chain).length > 0);
    const { cutoffsAt, supersessionClaims } = await log.facts.statusFacts(linked.map(statusScopeOf));
    for (const { id, chain } of absent) {
      const cutoffs = cutoffsOf(chain, cutoffsAt);
      this.cutoffs.set(id, cutoffs);
      this.bytes += 200 * cutoffs.length;
      for (const decision of chain.decisions)
        if (!this.superseders.has(decision.id))
          await this.readSuperseders(decision, supersessionClaims({ ...chain, decisions: [decision] }), log);
    }
  }

  private async readSuperseders(decision: LinkEntry, claims: readonly number[], log: LogView): Promise<void> {
    this.superseders.set(decision.id, []);
    for (const some of slices(claims, RECORDS_AT_ONCE))
      for (const { entry } of await eventsLeft(log, some)) {
        if (entry.kind === 'decision') this.addSuperseder(entry, [decision.id]);
        await this.pause();
      }
  }

  /** Adds a Decision to the superseders of those of some ids whose superseders are loaded. */
  private addSuperseder({ record, index }: Entry & { kind: 'decision' }, ids: readonly string[]): void {
    let later: Link | undefined;
    for (const id of ids.filter((each) => this.superseders.has(each))) {
      const earlier = this.linksById.get(id);
      later ??= linkOf(record);
      if (later.kind !== 'decision' || earlier?.kind !== 'decision' || !maySupersede(later, earlier))
        continue;
      this.superseders.get(id)?.push({ id: record.id, index, attestedAt: proofOf(record).createdAt });
      this.bytes += record.id.length + 100;
    }
  }

  async loadKeys(ids: readonly string[], log: LogView): Promise<void> {
    const absent = absentFrom(this.keys, ids);
    if (absent.length === 0) return;
    const histories = await log.facts.keys(absent);
    for (const id of absent) {
      const { state, indexes = [] } = histories.get(id) ?? {};
      const changes = state?.compromisedSince ? await log.events(indexes) : [];
      this.keys.set(id, state);
      this.compromises.set(
        id,
        changes.flatMap(({ entry }) => cutoffOf(entry) ?? []),
      );
      this.bytes += id.length + 300;
    }
  }
}

const absentFrom = (facts: Map<string, unknown>, names: readonly string[]): string[] =>
  unique(names.filter((name) => !facts.has(name)));
