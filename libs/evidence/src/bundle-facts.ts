import { audiencesAmong, ErasedChains } from '#audit';
import { digestOf, proofOf, quote, Refusal } from '#hacp';
import {
  cutoffKeyOf,
  cutoffOf,
  cutoffsByKey,
  cutoffsOf,
  Groups,
  linkedEvidenceOf,
  linkOf,
  maySupersede,
  target,
  walkChain,
  WITHHELD,
  type AuditFacts,
  type Chain,
  type Cutoff,
  type Entry,
  type Cause,
  type Kind,
  type KeyRecord,
  type KeyState,
  type LedgerRecord,
  type LinkedEvidence,
  type LinkEntry,
} from '#rules';
import { BundleCoop } from './bundle-coop.js';
import type { EntryLine } from './bundle-format.js';
import { BundleKeys } from './bundle-keys.js';
import { IndexSet } from './index-set.js';
import type { Leaf } from './leaf.js';
import type { StatusStatement } from './status-statement.js';

type Superseder = ReturnType<AuditFacts['supersedersOf']>[number];

/** The kind of entry that makes each cause of cutoff. */
export const KIND_OF_CAUSE: Record<Cause, Kind> = {
  revocation: 'revocation',
  'key-compromise': 'key-change',
  'party-revocation': 'party-revocation',
};
const CUTOFF_KINDS = Object.values(KIND_OF_CAUSE);

const WITHHELD_NAMES = {
  id: WITHHELD,
  objectRef: WITHHELD,
  issuer: WITHHELD,
  verificationMethod: WITHHELD,
  party: WITHHELD,
};

/** What a bundle says about who may act: keys, Decisions, Mandates and cutoffs. It keeps no envelope or Receipt. */
export class BundleFacts implements AuditFacts {
  ledger?: LedgerRecord;
  readonly links = new Map<string, LinkEntry>();
  readonly statuses = new Map<string, StatusStatement>();
  private readonly cutoffs = new Groups<string, Cutoff>();
  readonly cutoffsAt = cutoffsByKey((key) => this.cutoffs.of(key));
  /** The leaves of the entries that may be cutoffs and whose body is withheld, by index. */
  readonly withheld = new Map<number, Pick<Leaf, 'kind' | 'recordedAt'>>();
  /** The cause of each cutoff that is shown, by its index. */
  readonly causes = new Map<number, Cutoff['cause']>();
  withholdsLinks = false;
  readonly coop = new BundleCoop();
  private readonly indexes = new IndexSet();
  readonly keys: BundleKeys;
  private readonly receiverKeys = new Groups<string, KeyRecord & { index: number }>();
  private readonly audiences = new Set<string>();
  private superseders?: Map<string, Superseder[]>;

  /** With `pinnedKeys`, the ledger's registry says only when keys were retired or compromised, and not whose they are. */
  constructor(
    private readonly pinnedKeys?: readonly KeyRecord[],
    private readonly erased = new ErasedChains(),
  ) {
    this.keys = new BundleKeys(pinnedKeys);
    for (const key of pinnedKeys ?? []) this.addAudiences(key, -1);
  }

  addLeaf({ index, leaf: { kind, digest, recordedAt }, body }: EntryLine): void {
    if (!this.indexes.addIfNew(index)) throw new Refusal('BUNDLE_ALTERED', `entry ${index} appears twice`);
    if (kind === 'coop') this.coop.addLeaf(digest, { index, recordedAt });
    if (!body && CUTOFF_KINDS.includes(kind)) this.withheld.set(index, { kind, recordedAt });
    if (!body && (kind === 'decision' || kind === 'mandate')) this.withholdsLinks = true;
  }

  add(entry: Entry): void {
    if (entry.kind === 'key' && !this.pinnedKeys) this.addAudiences(entry.record, entry.index);
    if (entry.kind === 'ledger') this.ledger = entry.record;
    this.keys.add(entry);
    if (entry.kind === 'decision' || entry.kind === 'mandate') {
      addOnce(this.links, entry.record.id, { ...linkOf(entry.record), entry });
    }
    const cutoff = cutoffOf(entry);
    if (!cutoff) return;
    this.cutoffs.add(cutoffKeyOf(cutoff), cutoff);
    this.causes.set(cutoff.index, cutoff.cause);
  }

  /** For a bundle in which every missing body is erased. No status may rest on one of those, unless its own chain is closed. */
  withholdNothing(): void {
    this.withheld.clear();
    this.withholdsLinks = false;
  }

  addStatus(statement: StatusStatement): void {
    addOnce(this.statuses, statement.objectRef, statement);
  }

  /** A key as it stood before the entry at an index. */
  key(id: string, before = Infinity): KeyState | undefined {
    return this.keys.trusted(id, before);
  }

  chain(id: string): Chain<LinkEntry> {
    return walkChain(id, (ref) => this.links.get(ref));
  }

  closerOf(id: string): number | undefined {
    return this.erased.isEmpty ? undefined : this.erased.closerOf(this.chain(id));
  }

  cutoffsOf(id: string): Cutoff[] {
    const shown = cutoffsOf(this.chain(id), this.cutoffsAt);
    // A status counts only if its Decision or Mandate is shown, since no other is checked against the entries.
    const { revocation, cutoffs } = (this.links.has(id) && this.statuses.get(id)) || {};
    const signed = cutoffs ?? (revocation ? [{ ...revocation, createdAt: revocation.recordedAt }] : []);
    const others = signed.filter(({ index }) => !shown.some((cutoff) => cutoff.index === index));
    return [...shown, ...others.map((cutoff) => ({ ...WITHHELD_NAMES, ...cutoff }))];
  }

  compromisesOf(keyId: string): Cutoff[] {
    return [...this.cutoffsAt(target('key-compromise', keyId))];
  }

  supersedersOf(decisionId: string): Superseder[] {
    return (this.superseders ??= this.findSuperseders()).get(decisionId) ?? [];
  }

  /** The Decisions and Mandates that no erasure has closed. */
  openLinks(): LinkEntry[] {
    return [...this.links.values()].filter(({ id }) => this.closerOf(id) === undefined);
  }

  linkedEvidence(): LinkedEvidence[] {
    return this.openLinks().flatMap(({ entry }) =>
      entry.kind === 'decision' ? linkedEvidenceOf(entry.record, entry.index, this.coop) : [],
    );
  }

  audiencesOf(verifier: string, by?: { index: number; time: number }): string[] {
    return audiencesAmong(this.receiverKeys.of(verifier), by);
  }

  hasReceiver(audience: string): boolean {
    return this.audiences.has(audience);
  }

  /** Worked out from the Decisions that are shown. The signed statuses add those that are withheld. */
  private findSuperseders(): Map<string, Superseder[]> {
    const found = new Groups<string, Superseder>();
    const shownNames = new Set<string>();
    for (const later of this.links.values()) {
      if (later.kind !== 'decision' || later.entry.kind !== 'decision') continue;
      const { record } = later.entry;
      if (record.supersedes) shownNames.add(record.id).add(digestOf(record.id));
      for (const id of record.supersedes ?? []) {
        const earlier = this.links.get(id);
        if (earlier?.kind === 'decision' && maySupersede(later, earlier))
          found.add(id, { id: record.id, attestedAt: proofOf(record).createdAt });
      }
    }
    for (const { objectRef, supersededBy = [] } of this.statuses.values())
      for (const id of supersededBy) if (!shownNames.has(id)) found.add(objectRef, { id });
    return found;
  }

  private addAudiences(key: KeyRecord, index: number): void {
    if (key.audiences) this.receiverKeys.add(key.controller, { ...key, index });
    for (const audience of key.audiences ?? []) this.audiences.add(audience);
  }
}

function addOnce<V>(map: Map<string, V>, id: string, value: V): void {
  if (map.has(id)) throw new Refusal('ID_CONFLICT', `${quote(id)} appears twice`);
  map.set(id, value);
}
