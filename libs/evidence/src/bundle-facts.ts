import { toBase64 } from '#bytes';
import { proofOf, quote, Refusal } from '#hacp';
import {
  applyKeyChange,
  chainDigestOf,
  cutoffOf,
  cutoffsOf,
  Groups,
  isWhole,
  judge,
  linkOf,
  targetOf,
  walkChain,
  type Chain,
  type Cutoff,
  type Entry,
  type KeyRecord,
  type KeyState,
  type LedgerRecord,
  target,
  WITHHELD,
  linkedEvidenceOf,
  type AuditFacts,
  type CoopLeaf,
  type LinkedEvidence,
  type LinkEntry,
} from '#rules';
import type { TreeHead } from '#tlog';
import type { StatusStatement } from './status-statement.js';

/** Everything that a bundle says about authority. Envelopes and Receipts pass by and are not kept. */
export class BundleFacts implements AuditFacts {
  ledger?: LedgerRecord;
  readonly links = new Map<string, LinkEntry>();
  readonly statuses = new Map<string, StatusStatement>();
  readonly cutoffs = new Groups<string, Cutoff>();
  /** The indexes of the entries met so far, and of those among them whose body is withheld. */
  readonly indexes = new Set<number>();
  readonly withheld = new Set<number>();
  /** Co-Op entries by their leaf's digest, disclosed or not. */
  readonly coop = new Map<string, CoopLeaf>();
  private readonly keys = new Map<string, KeyRecord>();
  private readonly keyChanges = new Groups<string, Entry & { kind: 'key-change' }>();

  private readonly audiences = new Groups<string, string>();
  private readonly pinned?: Map<string, KeyRecord>;

  /** With `pinnedKeys`, the ledger's registry says only when keys were retired or compromised, and not whose they are. */
  constructor(pinnedKeys?: readonly KeyRecord[]) {
    this.pinned = pinnedKeys && new Map(pinnedKeys.map((key) => [key.verificationMethod, key]));
    for (const key of pinnedKeys ?? []) this.addAudiences(key);
  }

  add(entry: Entry): void {
    if (entry.kind === 'key' && !this.pinned) this.addAudiences(entry.record);
    if (entry.kind === 'ledger') this.ledger = entry.record;
    if (entry.kind === 'key') addOnce(this.keys, entry.record.verificationMethod, entry.record);
    if (entry.kind === 'key-change') this.keyChanges.add(entry.record.verificationMethod, entry);
    if (entry.kind === 'decision' || entry.kind === 'mandate') {
      addOnce(this.links, entry.record.id, { ...linkOf(entry.record), entry });
    }
    const cutoff = cutoffOf(entry);
    if (cutoff) this.cutoffs.add(targetOf(cutoff), cutoff);
  }

  addStatus(statement: StatusStatement): void {
    addOnce(this.statuses, statement.objectRef, statement);
  }

  /** A key as it stood before the entry at an index. */
  key(id: string, before = Infinity): KeyState | undefined {
    const key = (this.pinned ?? this.keys).get(id);
    const changes = this.keyChanges.of(id).filter(({ index }) => index < before);
    return key && changes.map(({ record }) => record).reduce(applyKeyChange, key);
  }

  chain(id: string): Chain<LinkEntry> {
    return walkChain(id, (ref) => this.links.get(ref));
  }

  cutoffsOf(id: string): Cutoff[] {
    const cutoffs = cutoffsOf(this.chain(id), (aimedAt) => this.cutoffs.of(aimedAt));
    const signed = this.statuses.get(id)?.revocation;
    if (!signed || !this.withheld.has(signed.index)) return cutoffs;
    const names = {
      id: WITHHELD,
      objectRef: WITHHELD,
      issuer: WITHHELD,
      verificationMethod: WITHHELD,
      party: WITHHELD,
    };
    return [...cutoffs, { ...names, ...signed, createdAt: signed.recordedAt }];
  }

  compromisesOf(keyId: string): Cutoff[] {
    return this.cutoffs.of(target('key-compromise', keyId));
  }

  supersedersOf(decisionId: string): { id: string; attestedAt?: string }[] {
    return (this.statuses.get(decisionId)?.supersededBy ?? []).map((id) => {
      const record = this.links.get(id)?.entry.record;
      return { id, attestedAt: record && proofOf(record).createdAt };
    });
  }

  linkedEvidence(): LinkedEvidence[] {
    return [...this.links.values()].flatMap(({ entry }) =>
      entry.kind === 'decision' ? linkedEvidenceOf(entry.record, entry.index, this.coop) : [],
    );
  }

  audiencesOf(verifier: string): string[] {
    return this.audiences.of(verifier);
  }

  /** Holds the signed status of each Decision and Mandate against the entries, so that neither can hide the other. */
  checkStatuses(tree: TreeHead): void {
    for (const id of this.links.keys()) {
      const statement = this.statuses.get(id);
      if (
        statement?.at === undefined ||
        statement.size !== tree.size ||
        statement.root !== toBase64(tree.root)
      ) {
        throw new Refusal('STATUS_MISSING', `${quote(id)} has no status at the bundle's checkpoint`);
      }
      if (!this.bearsOut(statement, Date.parse(statement.at))) {
        throw new Refusal(
          'STATUS_CONTRADICTED',
          `the signed status of ${quote(id)} does not match the entries`,
        );
      }
    }
  }

  private addAudiences({ controller, audiences = [] }: KeyRecord): void {
    for (const audience of audiences) this.audiences.add(controller, audience);
  }

  private bearsOut({ objectRef, status, revocation, chainDigest }: StatusStatement, at: number): boolean {
    const chain = this.chain(objectRef);
    const cutoffsAt = (target: string) => this.cutoffs.of(target);
    const seen = judge(chain, cutoffsAt, { at });
    if (seen.status === 'REVOKED' && status !== 'REVOKED') return false;
    if (revocation ? !this.indexes.has(revocation.index) : seen.cutoff || status === 'REVOKED') return false;
    if (!isWhole(chain)) return status !== 'NOT_REVOKED' || this.withheld.size > 0;
    if (chainDigest !== chainDigestOf(chain)) return false;
    if (!revocation) return status === seen.status;
    if (this.withheld.has(revocation.index)) return true;
    return (
      status === seen.status && cutoffsOf(chain, cutoffsAt).some(({ index }) => index === revocation.index)
    );
  }
}

function addOnce<V>(map: Map<string, V>, id: string, value: V): void {
  if (map.has(id)) throw new Refusal('ID_CONFLICT', `${quote(id)} appears twice`);
  map.set(id, value);
}
