import { canonicalJson, checkAs, isObject, MAX_DEPTH, parseJson, proofOf, Refusal, sameJson } from '#hacp';
import { checkSignature, isHacp, keyStandingFault, LIMITS, parseContent, type Entry } from '#rules';
import { openCheckpoint, TlogError, type Checkpoint } from '#tlog';
import { BundleFacts } from './bundle-facts.js';
import { BundleStatement, BundleTally, CheckpointLine, EntryLine } from './bundle-format.js';
import { gunzipIfPacked } from './gunzip.js';
import { checkBody, checkInclusion } from './leaf.js';
import { splitLines, type Line } from './lines.js';
import { openStatement, type Trust } from './statement.js';
import { StatusStatement } from './status-statement.js';

/** Room for the largest record, written again by a tool that escapes every character. */
const MAX_LINE_BYTES = 16 * LIMITS.recordBytes;
/** Signature checks that may be under way while later lines are read. */
const CHECKS_IN_FLIGHT = 256;

export interface Finding {
  code: string;
  severity: 'violation' | 'notice';
  recordId: string;
  message: string;
}

export interface BundleSummary {
  origin: string;
  verifierKey: string;
  checkpoint: string;
  size: number;
  asOf: string;
  query: BundleStatement['query'];
  counts: Record<string, number>;
  /** Entries that the query asked for, and entries whose body the reader may not see. */
  selected: number;
  withheld: number;
  /** The bundle holds every entry of the log, so nothing can have been left out. */
  wholeLog: boolean;
}

export interface Fault {
  code: string;
  message: string;
  line?: number;
}

export type BundleReport =
  | { authentic: true; findings: Finding[]; summary: BundleSummary }
  | { authentic: false; findings: []; error: Fault };

/**
 * Checks a bundle, plain or gzipped, as a stream and without any network.
 *
 * @example
 * const trust = { keys: [parseVerifierKey(pinned)], verify: verifySignature };
 * const report = await verifyBundle(createReadStream('audit.ndjson'), trust);
 */
export async function verifyBundle(source: AsyncIterable<Uint8Array>, trust: Trust): Promise<BundleReport> {
  const reader = new BundleReader(trust);
  try {
    for await (const lines of splitLines(gunzipIfPacked(source), MAX_LINE_BYTES)) {
      for (const line of lines) await reader.read(line);
    }
    return { authentic: true, findings: [], summary: await reader.finish() };
  } catch (error) {
    return { authentic: false, findings: [], error: await reader.firstFault(error) };
  }
}

class BundleReader {
  private readonly facts = new BundleFacts();
  private readonly tally = new BundleTally();
  private readonly checks: Promise<unknown>[] = [];
  private earliest?: { error: unknown; line: number };
  private checkpoint?: Checkpoint;
  private statement?: BundleStatement;
  private line?: number;
  private selected = 0;

  constructor(private readonly trust: Trust) {}

  async read({ number, bytes }: Line): Promise<void> {
    this.line = number;
    if (!bytes) throw malformed(`the line is over ${MAX_LINE_BYTES} bytes`);
    if (this.statement) throw malformed('there is more after the signed bundle statement');
    const value = parseJson(bytes, MAX_DEPTH + 2);
    const type = isObject(value) ? value.type : undefined;

    if (!this.checkpoint) {
      if (type !== 'checkpoint') throw malformed('a bundle starts with its checkpoint line');
      const { checkpoint } = checkAs(CheckpointLine, value, 'BUNDLE_MALFORMED');
      this.checkpoint = await openCheckpoint(checkpoint, this.trust.keys, this.trust.verify);
      this.tally.add(canonicalJson(value));
      return;
    }
    // Whatever else the caller trusts, one bundle is one ledger's word.
    const trust = { ...this.trust, keys: [this.checkpoint.key] };
    if (type === 'entry') {
      const line = checkAs(EntryLine, value, 'BUNDLE_MALFORMED');
      this.readEntry(line, this.checkpoint);
      this.tally.add(canonicalJson(value), line.leaf.kind);
    } else if (type === 'status') {
      this.facts.addStatus(checkAs(StatusStatement, value, 'STATEMENT_MALFORMED'));
      this.later(openStatement(StatusStatement, value, trust));
      this.tally.add(canonicalJson(value));
    } else if (type === 'bundle') {
      this.statement = await openStatement(BundleStatement, value, trust);
    } else {
      throw malformed('the line is not an entry, a status or the bundle statement');
    }
    if (this.checks.length >= 2 * CHECKS_IN_FLIGHT) await this.settle(CHECKS_IN_FLIGHT);
  }

  async finish(): Promise<BundleSummary> {
    await this.settle(this.checks.length);
    this.line = undefined;
    const { checkpoint, statement, facts } = this;
    if (!checkpoint) throw malformed('the file is empty');
    if (!statement)
      throw new Refusal('BUNDLE_TRUNCATED', 'the signed bundle statement is missing: the file is cut off');

    const { lines, digest, counts } = this.tally.total();
    if (lines !== statement.lines)
      throw altered(`${statement.lines} lines were signed, and there are ${lines}`);
    if (digest !== statement.digest)
      throw altered('lines were changed or reordered after the bundle was signed');
    if (checkpoint.note !== statement.checkpoint || !sameJson(counts, statement.counts)) {
      throw altered('the bundle statement describes another checkpoint or other entries');
    }
    if (facts.ledger?.verifierKey !== checkpoint.key.text)
      throw malformed("the ledger's first entry is missing");
    const wholeLog = facts.indexes.size === checkpoint.size;
    if (!wholeLog && Object.keys(statement.query).every((filter) => filter === 'clock')) {
      throw new Refusal(
        'BUNDLE_INCOMPLETE',
        `it claims the whole log, and holds ${facts.indexes.size} of ${checkpoint.size} entries`,
      );
    }
    facts.checkStatuses(checkpoint);

    const { key, note, size } = checkpoint;
    const { asOf, query } = statement;
    return {
      origin: key.name,
      verifierKey: key.text,
      checkpoint: note,
      size,
      asOf,
      query,
      counts,
      selected: this.selected,
      withheld: facts.withheld.size,
      wholeLog,
    };
  }

  /** The fault on the earliest line, whichever check met one first. Errors that are no verdict are thrown again. */
  async firstFault(thrown: unknown): Promise<Fault> {
    await Promise.all(this.checks);
    const { error, line } = this.earliest ?? { error: thrown, line: this.line };
    if (error instanceof Refusal) return { code: error.code, message: error.message, line };
    if (error instanceof TlogError)
      return { code: error.code, message: `the checkpoint is refused: ${error.message}`, line };
    throw error;
  }

  private readEntry(line: EntryLine, checkpoint: Checkpoint): void {
    const { index, leaf, body } = line;
    checkInclusion(line, checkpoint);
    if (this.facts.indexes.has(index)) throw altered(`entry ${index} appears twice`);
    this.facts.indexes.add(index);
    if (line.selected) this.selected++;
    if (!body) return void this.facts.withheld.add(index);

    checkBody(body, line);
    const entry: Entry = { ...parseContent(leaf.kind, body.record), index, recordedAt: leaf.recordedAt };
    if (isHacp(entry)) {
      const key = this.facts.key(proofOf(entry.record).verificationMethod, index);
      const fault = key && keyStandingFault(entry.record, key);
      if (fault) throw fault;
      this.later(checkSignature(entry.record, key, this.trust.verify));
    }
    this.facts.add(entry);
  }

  private later(check: Promise<unknown>): void {
    const line = this.line ?? 0;
    this.checks.push(
      check.catch((error: unknown) => {
        if (!this.earliest || line < this.earliest.line) this.earliest = { error, line };
      }),
    );
  }

  private async settle(count: number): Promise<void> {
    await Promise.all(this.checks.splice(0, count));
    if (this.earliest) throw this.earliest.error;
  }
}

const malformed = (why: string): Refusal => new Refusal('BUNDLE_MALFORMED', why);
const altered = (why: string): Refusal => new Refusal('BUNDLE_ALTERED', why);
