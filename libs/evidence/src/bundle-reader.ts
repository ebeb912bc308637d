import { canonicalJson, checkAs, cut, isObject, Refusal, sameJson } from '#hacp';
import { openCheckpoint, TlogError, type Checkpoint } from '#tlog';
import type { BundleAudit } from './bundle-audit.js';
import { entryProver } from './bundle-entry.js';
import { AS_EXPORTED, parseLine, Uncheckable } from './bundle-file.js';
import { BundleStatement, BundleTally, CheckpointLine, EntryLine } from './bundle-format.js';
import type { BundleOptions, BundleSummary } from './bundle-report.js';
import { AnyInclusion, checkInclusion, describeLeaf, Leaf } from './leaf.js';
import type { Line } from './lines.js';
import type { PendingChecks } from './pending-checks.js';
import { shapeTest } from './shape-test.js';
import { openStatement, type Trust } from './statement.js';
import { StatusStatement } from './status-statement.js';
import { formatTooNew } from './too-new.js';
import { checkWitnessed } from './witnessed.js';

const isEntryLine = shapeTest(EntryLine);
const isStatusStatement = shapeTest(StatusStatement);

/** What the ledger is proved to have signed. */
export interface SignedBundle {
  checkpoint: Checkpoint;
  statement: BundleStatement;
  witnesses: BundleSummary['witnesses'];
}

/** Checks that a bundle's lines are the ledger's own: proofs, hashes and its signatures. What they mean is for the audit. */
export class BundleReader {
  private readonly tally = new BundleTally();
  private readonly prove = entryProver();
  private opening?: Omit<SignedBundle, 'statement'>;
  private statement?: BundleStatement;
  /** The first line that this release does not know. It is blamed on the release only if the ledger signed it. */
  private unknown?: string;

  constructor(
    private trust: Trust,
    private readonly options: BundleOptions,
    private readonly audit: BundleAudit,
    private readonly checks: PendingChecks,
  ) {}

  /** Gives a promise only for the few lines that must be waited for. */
  read(line: Line): Promise<void> | void {
    if (this.statement)
      throw new Refusal('BUNDLE_MALFORMED', 'there is more after the signed bundle statement');
    const value = parseLine(line);
    const members = isObject(value) ? value : {};
    if (!this.opening) return this.readCheckpoint(members);
    if (members.type === 'bundle') return this.readStatement(members);
    if (this.unknown === undefined) {
      if (members.type === 'entry') return this.readEntry(members, this.opening.checkpoint);
      if (members.type === 'status') return this.readStatus(members);
      this.unknown = `a line of the type ${cut(canonicalJson(members.type ?? null))}`;
    }
    this.tally.add(canonicalJson(value), members.type === 'entry' ? kindIn(members) : undefined);
  }

  finish(): SignedBundle {
    const { opening, statement } = this;
    if (!opening) throw new Uncheckable('BUNDLE_MALFORMED', 'the file is empty');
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
    if (opening.checkpoint.note !== statement.checkpoint || !sameJson(counts, statement.counts))
      throw altered('the bundle statement describes another checkpoint or other entries');
    return { ...opening, statement };
  }

  private async readCheckpoint(value: Record<string, unknown>): Promise<void> {
    if (value.type !== 'checkpoint')
      throw new Uncheckable('BUNDLE_MALFORMED', `the first line is no checkpoint. ${AS_EXPORTED}`);
    const { checkpoint: note, witnessed = [] } = checkAs(CheckpointLine, value, 'BUNDLE_MALFORMED');
    const { keys, verify } = this.trust;
    const checkpoint = await openCheckpoint(note, keys, verify).catch((error: unknown) => {
      // A note's signature line starts with an em dash, which a change of encoding spoils.
      const isSpoiled = error instanceof TlogError && !note.includes('\n\u2014 ');
      throw isSpoiled
        ? new Uncheckable(error.code, `the checkpoint's text is spoiled. ${AS_EXPORTED}`)
        : error;
    });
    const witnesses = await checkWitnessed(checkpoint, witnessed, this.options.witnesses ?? [], verify);
    this.opening = { checkpoint, witnesses };
    // Whatever else the caller trusts, one bundle is one ledger's word.
    this.trust = { keys: [checkpoint.key], verify };
    this.tally.add(canonicalJson(value));
  }

  private readEntry(value: Record<string, unknown>, checkpoint: Checkpoint): void {
    const isKnown = isEntryLine(value);
    if (!isKnown && !Leaf.safeParse(value.leaf).success) return this.readUnknownEntry(value, checkpoint);
    const line = isKnown ? value : checkAs(EntryLine, value, 'BUNDLE_MALFORMED');
    const proven = this.prove(line, checkpoint);
    try {
      this.audit.entry(proven);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 'VERSION_NOT_SUPPORTED')) throw error;
      this.unknown = `entry ${line.index}, in another version of HACP`;
    }
    this.tally.add(proven.json, line.leaf.kind);
  }

  /** A leaf of a later kind or version can still be proved to be in the log. */
  private readUnknownEntry(value: Record<string, unknown>, checkpoint: Checkpoint): void {
    const proof = checkAs(AnyInclusion, value, 'BUNDLE_MALFORMED');
    checkInclusion(proof, checkpoint);
    this.unknown = describeLeaf(proof);
    this.tally.add(canonicalJson(value), kindIn(value));
  }

  private async readStatus(value: Record<string, unknown>): Promise<void> {
    const opened = openStatement(StatusStatement, value, this.trust);
    // A statement of the right shape is used at once, while its signature is being checked.
    if (isStatusStatement(value)) this.checks.add(opened);
    else await opened;
    this.audit.status(value as StatusStatement);
    this.tally.add(canonicalJson(value));
  }

  private async readStatement(value: Record<string, unknown>): Promise<void> {
    this.statement = await openStatement(BundleStatement, value, this.trust);
  }
}

const kindIn = ({ leaf }: Record<string, unknown>): string | undefined =>
  isObject(leaf) && typeof leaf.kind === 'string' ? leaf.kind : undefined;

const altered = (why: string): Refusal => new Refusal('BUNDLE_ALTERED', why);
