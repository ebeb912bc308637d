import { canonicalJson, checkAs, cut, isObject, Refusal, sameJson } from '#hacp';
import type { VerifySignature } from '#signature';
import type { Checkpoint } from '#tlog';
import type { BundleAudit } from './bundle-audit.js';
import type { Opening } from './bundle-checkpoint.js';
import { Uncheckable } from './bundle-file.js';
import { BundleStatement, BundleTally, EntryLine } from './bundle-format.js';
import { AnyInclusion, checkBody, decodeHash, describeLeaf, inclusionChecker, Leaf } from './leaf.js';
import type { PendingChecks } from './pending-checks.js';
import type { Prechecked } from './precheck.js';
import type { ReadyLine } from './read-ahead.js';
import { shapeTest } from './shape-test.js';
import { openStatement, type Trust } from './statement.js';
import { StatusStatement } from './status-statement.js';
import { formatTooNew } from './too-new.js';

const isEntryLine = shapeTest(EntryLine);
const isStatusStatement = shapeTest(StatusStatement);

/**
 * Checks that the lines after the checkpoint are the ledger's own, by their proofs, hashes and its signatures. It hands
 * each to the audit, which judges what they mean.
 */
export class BundleReader {
  private readonly tally = new BundleTally();
  private readonly checkInclusion = inclusionChecker();
  private readonly checkpoint: Checkpoint;
  private readonly trust: Trust;
  private statement?: BundleStatement;
  /** The first line that this release does not know. It is blamed on the release only if the ledger signed it. */
  private unknown?: string;

  constructor(
    { checkpoint, json }: Opening,
    verify: VerifySignature,
    private readonly audit: BundleAudit,
    private readonly checks: PendingChecks,
  ) {
    this.checkpoint = checkpoint;
    // Whatever other keys the caller trusts, every statement must be signed by the checkpoint's.
    this.trust = { keys: [checkpoint.key], verify };
    this.tally.add(json);
  }

  async readAll(batches: AsyncIterable<ReadyLine[]>): Promise<void> {
    for await (const lines of batches) {
      for (const line of lines) {
        this.checks.line = line.number;
        const reading = this.read(line);
        if (reading) await reading;
        if (this.checks.isFull) await this.checks.settle();
      }
    }
    await this.checks.settle(Infinity);
    this.checks.line = undefined;
  }

  /** Checks that the closing statement covers exactly the lines that were read, and gives it. */
  checkClosing(): BundleStatement {
    const { statement } = this;
    if (!statement)
      throw new Uncheckable(
        'BUNDLE_TRUNCATED',
        'the signed bundle statement is missing: the file is cut off',
      );

    const { lines, digest, counts } = this.tally.total();
    if (lines !== statement.lines)
      throw altered(`${statement.lines} lines were signed, and there are ${lines}`);
    if (digest !== statement.digest)
      throw altered('lines were changed or reordered after the bundle was signed');
    if (this.unknown !== undefined) throw formatTooNew(this.unknown);
    if (this.checkpoint.note !== statement.checkpoint || !sameJson(counts, statement.counts))
      throw altered('the bundle statement describes another checkpoint or other entries');
    return statement;
  }

  /** Gives a promise only for the few lines that must be waited for. */
  private read({ value, fault, prechecked }: ReadyLine): Promise<void> | void {
    if (this.statement)
      throw new Refusal('BUNDLE_MALFORMED', 'there is more after the signed bundle statement');
    if (fault) throw fault;
    const members = isObject(value) ? value : {};
    if (members.type === 'bundle') return this.readClosing(members);

    const kind = members.type === 'entry' ? kindIn(members) : undefined;
    if (prechecked) this.tally.addHash(decodeHash(prechecked.lineHash), kind);
    else this.tally.add(canonicalJson(value), kind);

    if (this.unknown !== undefined) return;
    if (members.type === 'entry') return this.readEntry(members, prechecked);
    if (members.type === 'status') return this.readStatus(members);
    this.unknown = `a line of the type ${cut(canonicalJson(members.type ?? null))}`;
  }

  private readEntry(value: Record<string, unknown>, prechecked?: Prechecked): void {
    const line = prechecked ? (value as EntryLine) : this.proveEntry(value);
    if (!line) return;
    try {
      this.audit.entry(line, prechecked);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 'VERSION_NOT_SUPPORTED')) throw error;
      this.unknown = `entry ${line.index}, whose record is of another version`;
    }
  }

  /** Gives `undefined` for a leaf of a later kind or version, which can be proved but not understood. */
  private proveEntry(value: Record<string, unknown>): EntryLine | undefined {
    const isKnown = isEntryLine(value);
    if (!isKnown && !Leaf.safeParse(value.leaf).success) {
      const proof = checkAs(AnyInclusion, value, 'BUNDLE_MALFORMED');
      this.checkInclusion(proof, this.checkpoint);
      this.unknown = describeLeaf(proof);
      return undefined;
    }
    const line = isKnown ? value : checkAs(EntryLine, value, 'BUNDLE_MALFORMED');
    this.checkInclusion(line, this.checkpoint);
    if (line.body) checkBody(line.body, line);
    return line;
  }

  private async readStatus(value: Record<string, unknown>): Promise<void> {
    const opened = openStatement(StatusStatement, value, this.trust);
    // A statement of the right shape is used at once, while its signature is being checked.
    if (isStatusStatement(value)) this.checks.add(opened);
    else await opened;
    this.audit.status(value as StatusStatement);
  }

  private async readClosing(value: Record<string, unknown>): Promise<void> {
    this.statement = await openStatement(BundleStatement, value, this.trust);
  }
}

const kindIn = ({ leaf }: Record<string, unknown>): string | undefined =>
  isObject(leaf) && typeof leaf.kind === 'string' ? leaf.kind : undefined;

const altered = (why: string): Refusal => new Refusal('BUNDLE_ALTERED', why);
