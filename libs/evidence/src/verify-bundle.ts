import {
  keyStandingFault,
  canonicalJson,
  checkAs,
  isObject,
  MAX_DEPTH,
  parseJson,
  proofOf,
  CLOCK_SKEW_MS,
  quote,
  Refusal,
  sameJson,
} from '#hacp';
import {
  checkSignature,
  isHacp,
  LIMITS,
  parseContent,
  Auditor,
  evidenceFindings,
  fails,
  type Entry,
  type Finding,
} from '#rules';
import { openCheckpoint, TlogError, type Checkpoint } from '#tlog';
import { BundleFacts } from './bundle-facts.js';
import { BundleStatement, BundleTally, CheckpointLine, EntryLine } from './bundle-format.js';
import type { BundleOptions, BundleReport, BundleSummary, Fault } from './bundle-report.js';
import { gunzipIfPacked } from './gunzip.js';
import { checkBody, inclusionChecker } from './leaf.js';
import { splitLines, type Line } from './lines.js';
import { openStatement, type Trust } from './statement.js';
import { StatusStatement } from './status-statement.js';
import { checkWitnessed } from './witnessed.js';

/** Room for the largest record, written again by a tool that escapes every character. */
const MAX_LINE_BYTES = 8 * LIMITS.coopEntryBytes;
/** Signature checks that may be under way while later lines are read. */
const CHECKS_IN_FLIGHT = 256;

/**
 * Checks a bundle, plain or gzipped, as a stream and without any network, and replays each ALLOW in it.
 *
 * @example
 * const trust = { keys: [parseVerifierKey(pinned)], verify: verifySignature };
 * const report = await verifyBundle(createReadStream('audit.ndjson'), trust);
 */
export async function verifyBundle(
  source: AsyncIterable<Uint8Array>,
  trust: Trust,
  options: BundleOptions = {},
): Promise<BundleReport> {
  const reader = new BundleReader(trust, options);
  try {
    for await (const lines of splitLines(gunzipIfPacked(source), MAX_LINE_BYTES)) {
      for (const line of lines) await reader.read(line);
    }
    const { findings, summary } = await reader.finish();
    return {
      authentic: true,
      passed: !findings.some((each) => fails(each, options.strict)),
      findings,
      summary,
    };
  } catch (error) {
    return { authentic: false, passed: false, findings: [], error: await reader.firstFault(error) };
  }
}

class BundleReader {
  private readonly facts: BundleFacts;
  /** Begins with the first envelope or Receipt, after which no other kind of line may come. */
  private auditor?: Auditor;
  private witnesses: BundleSummary['witnesses'] = [];
  private readonly tally = new BundleTally();
  private readonly checkInclusion = inclusionChecker();
  private readonly checks: Promise<unknown>[] = [];
  private earliest?: { error: unknown; line: number };
  private checkpoint?: Checkpoint;
  private statement?: BundleStatement;
  private line?: number;
  private selected = 0;

  constructor(
    private readonly trust: Trust,
    private readonly options: BundleOptions,
  ) {
    this.facts = new BundleFacts(options.partyKeys);
  }

  async read({ number, bytes }: Line): Promise<void> {
    this.line = number;
    if (!bytes) throw malformed(`the line is over ${MAX_LINE_BYTES} bytes`);
    if (this.statement) throw malformed('there is more after the signed bundle statement');
    const value = parseJson(bytes, MAX_DEPTH + 3);
    const type = isObject(value) ? value.type : undefined;

    if (!this.checkpoint) {
      if (type !== 'checkpoint') throw malformed('a bundle starts with its checkpoint line');
      const { checkpoint, witnessed = [] } = checkAs(CheckpointLine, value, 'BUNDLE_MALFORMED');
      this.checkpoint = await openCheckpoint(checkpoint, this.trust.keys, this.trust.verify);
      this.witnesses = await checkWitnessed(
        this.checkpoint,
        witnessed,
        this.options.witnesses ?? [],
        this.trust.verify,
      );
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
      if (this.auditor) throw outOfOrder();
      const statement = checkAs(StatusStatement, value, 'STATEMENT_MALFORMED');
      this.facts.addStatus(statement);
      this.options.observer?.status(statement);
      this.later(openStatement(StatusStatement, value, trust));
      this.tally.add(canonicalJson(value));
    } else if (type === 'bundle') {
      this.statement = await openStatement(BundleStatement, value, trust);
    } else {
      throw malformed('the line is not an entry, a status or the bundle statement');
    }
    if (this.checks.length >= 2 * CHECKS_IN_FLIGHT) await this.settle(CHECKS_IN_FLIGHT);
  }

  async finish(): Promise<{ findings: Finding[]; summary: BundleSummary }> {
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
    if (
      !wholeLog &&
      Object.keys(statement.query).every((filter) => filter === 'clock' || filter === 'disclose')
    ) {
      throw new Refusal(
        'BUNDLE_INCOMPLETE',
        `it claims the whole log, and holds ${facts.indexes.size} of ${checkpoint.size} entries`,
      );
    }
    facts.checkStatuses(checkpoint);

    const { key, note, size } = checkpoint;
    const { asOf, query } = statement;
    const linked = facts.linkedEvidence();
    const { findings, allows, replayed } = this.audit().finish(linked.flatMap(evidenceFindings));
    const summary = {
      origin: key.name,
      verifierKey: key.text,
      predecessor: facts.ledger.predecessor,
      checkpoint: note,
      size,
      asOf,
      query,
      counts,
      selected: this.selected,
      withheld: facts.withheld.size,
      wholeLog,
      allows,
      replayed,
      graceSeconds: this.graceSeconds(),
      witnesses: this.witnesses,
      linkedEvidence: linked.map(({ entry, ...link }) => ({ ...link, disclosed: entry !== undefined })),
    };
    return { findings, summary };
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
    this.checkInclusion(line, checkpoint);
    if (this.facts.indexes.has(index)) throw altered(`entry ${index} appears twice`);
    this.facts.indexes.add(index);
    if (line.selected) this.selected++;
    const isActivity = leaf.kind === 'action-envelope' || leaf.kind === 'receipt';
    if (this.auditor && !isActivity) throw outOfOrder();
    if (leaf.kind === 'coop') this.facts.coop.set(leaf.digest, { index, recordedAt: leaf.recordedAt });
    if (!body) return void this.facts.withheld.add(index);

    checkBody(body, line);
    const entry: Entry = { ...parseContent(leaf.kind, body.record), index, recordedAt: leaf.recordedAt };
    if (entry.kind === 'coop')
      this.facts.coop.set(leaf.digest, { index, recordedAt: leaf.recordedAt, entry: entry.record.entry });
    if (isHacp(entry)) {
      const keyId = proofOf(entry.record).verificationMethod;
      const key = this.facts.key(keyId, index);
      if (!key && this.options.partyKeys)
        throw new Refusal('KEY_NOT_PINNED', `the key ${quote(keyId)} is not among those that you trust`);
      const fault = key && keyStandingFault(entry.record, key);
      if (fault) throw fault;
      this.later(checkSignature(entry.record, key, this.trust.verify));
    }
    if (entry.kind === 'action-envelope' || entry.kind === 'receipt') this.audit().see(entry, line.selected);
    else this.facts.add(entry);
    this.options.observer?.entry(entry, line.selected);
  }

  private audit(): Auditor {
    return (this.auditor ??= new Auditor(this.facts, {
      graceMs: this.graceSeconds() * 1000,
      expected: this.options.expected,
    }));
  }

  private graceSeconds(): number {
    return (
      this.options.graceSeconds ?? (this.facts.ledger?.freshnessWindowSeconds ?? 0) + CLOCK_SKEW_MS / 1000
    );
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
const outOfOrder = (): Refusal => malformed('only envelopes and Receipts may follow the first of them');
const altered = (why: string): Refusal => new Refusal('BUNDLE_ALTERED', why);
