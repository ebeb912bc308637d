import { groupBy } from '#rules';
import type { FindingIndex, FindingRow, FindingWriter, FindingWrites, Place } from '../../../core/index.js';
import { withoutText } from '../erased-items.js';
import {
  identityOf,
  openAmong,
  parseRow,
  toldOf,
  type ParsedRow,
  type StoredFinding,
} from '../stored-finding.js';
import type { Batch } from './batch.js';
import type { Draft } from './draft.js';

/** How many findings of one code and severity are open, and how many ever were. */
export interface FindingCount {
  code: string;
  severity: 'violation' | 'notice';
  open: number;
  opened: number;
}

const TOTAL = 'TOTAL_EXCEEDS_MANDATE';

/** Turns what is true of an entry now into items, by comparing it with the entry's open findings. */
export class Changes {
  /** The log size of the last item. */
  changed: number;
  readonly counts: FindingCount[];
  /** Items that a later one replaces altogether. They may be deleted only when the run is committed. */
  deleted: FindingRow[] = [];
  citations: FindingWrites['citations'] = [];
  sources: FindingWrites['sources'] = [];
  /** The Decisions and Mandates under which a violation was opened, by log index. */
  readonly accusedUnder = new Set<number>();
  /** The last ordinal that an erasure has used for each entry, in the batch that ends at `logSize`. */
  private erased = { logSize: 0, erasure: 0, ordinals: new Map<number, number>() };
  /** The open findings of the entries that were loaded or changed since the last write. */
  private readonly open = new Map<number, ParsedRow[]>();
  private readonly added = new Map<FindingRow, boolean>();
  private closed: FindingRow[] = [];
  /** No stored item is about an entry at this index or later. */
  private storedBefore: number;
  private bytes = 0;

  constructor(
    private readonly stored: FindingIndex,
    progress: { size: number; changed: number; counts: string },
  ) {
    this.storedBefore = progress.size;
    this.changed = progress.changed;
    this.counts = JSON.parse(progress.counts) as FindingCount[];
  }

  /** Whether so much is waiting that it should be written before the run ends. */
  get isFull(): boolean {
    return this.added.size >= 4096 || this.bytes > 4 * 1024 * 1024 || this.open.size > 16_384;
  }

  /** Call it for the entries that `set` is about to be called for. */
  async load(indexes: readonly number[]): Promise<void> {
    const absent = indexes.filter((index) => index < this.storedBefore && !this.open.has(index));
    if (absent.length === 0) return;
    const open = groupBy(openAmong((await this.stored.about(absent)).map(parseRow)), ({ index }) => index);
    for (const index of absent) this.open.set(index, open.of(index));
  }

  /** The open finding about a link's total. */
  totalOf(index: number): StoredFinding | undefined {
    return this.open.get(index)?.find(({ finding }) => finding.code === TOTAL)?.finding;
  }

  /**
   * Says what the findings about an entry are after a batch, apart from a total. Call it once at most for each batch.
   * Give `closer` if an erasure entry has closed the entry's chain.
   */
  set(index: number, drafts: readonly Draft[], batch: Batch, closer?: number): void {
    const known = this.open.get(index) ?? [];
    if (known.length + drafts.length === 0) return;
    const byPart = groupBy(known, ({ finding }) => finding.code === TOTAL);
    const before = new Map(
      byPart.of(false).map((row) => [identityOf(index, row.isViolation, row.finding), row]),
    );
    const after = byPart.of(true);
    // The ordinal 0 is kept for a total.
    let ordinal = (this.erased.logSize === batch.log.size && this.erased.ordinals.get(index)) || 0;
    const nextPlace = () => ({ logSize: batch.log.size, index, ordinal: ++ordinal });

    for (const draft of drafts) {
      const identity = identityOf(index, draft.isViolation, draft.finding);
      const earlier = before.get(identity);
      before.delete(identity);
      after.push(
        earlier && isSame(earlier, draft)
          ? earlier
          : this.add(nextPlace(), draft, { state: 'open', changedAt: batch.recordedAt }, earlier),
      );
    }
    for (const [, row] of [...before].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const erasure = row.finding.isHidden ? this.erased.erasure : closer;
      const state = isErased(row.finding, drafts) ? 'erased' : 'retracted';
      if (erasure === undefined) this.add(nextPlace(), row, { state, changedAt: batch.recordedAt }, row);
      else this.addErased(nextPlace(), row, erasure, batch);
    }
    this.open.set(index, after);
  }

  /** Ends some findings, given the last item of each, because of an erasure entry. Call it before `set`. */
  erase(rows: readonly ParsedRow[], erasure: number, batch: Batch): void {
    const logSize = batch.log.size;
    const ordinals = this.erased.logSize === logSize ? this.erased.ordinals : new Map<number, number>();
    this.erased = { logSize, erasure, ordinals };
    for (const row of rows) {
      const ordinal = (ordinals.get(row.index) ?? 0) + 1;
      ordinals.set(row.index, ordinal);
      this.addErased({ logSize, index: row.index, ordinal }, row, erasure, batch);
    }
  }

  /** The same for all the open findings about an entry that is loaded. */
  eraseOpen(index: number, erasure: number, batch: Batch): void {
    this.erase(this.open.get(index) ?? [], erasure, batch);
    this.open.set(index, []);
  }

  /** Writes what is waiting, ahead of the run's commit. */
  flush(writer: FindingWriter, batch: Batch): Promise<void> {
    return writer.write(this.take(batch));
  }

  /** The same for the total of the link at an index. */
  setTotal(index: number, draft: Draft, isExceeded: boolean, batch: Batch): void {
    const byPart = groupBy(this.open.get(index) ?? [], ({ finding }) => finding.code === TOTAL);
    const [earlier] = byPart.of(true);
    if (isExceeded && earlier && isSame(earlier, draft)) return;
    const change = {
      state: isExceeded ? 'open' : 'retracted',
      changedAt: batch.recordedAt,
      restates: (isExceeded && earlier && true) || undefined,
    } as const;
    const row = this.add({ logSize: batch.log.size, index, ordinal: 0 }, draft, change, earlier);
    this.open.set(index, [...byPart.of(false), ...(isExceeded ? [row] : [])]);
  }

  /** Hands over what is waiting. The caller must write it, and no later batch than this one has been judged. */
  take(batch: Batch): FindingWrites {
    const { closed, citations, sources } = this;
    const added = [...this.added].map(([row, isOpen]) => ({ row, isOpen }));
    for (const waiting of [this.open, this.added]) waiting.clear();
    [this.closed, this.citations, this.sources] = [[], [], []];
    [this.storedBefore, this.bytes] = [batch.log.size, 0];
    return { added, closed, citations, sources };
  }

  private addErased(place: Place, last: ParsedRow, erasure: number, { recordedAt }: Batch): void {
    const { isHidden, restates, ...finding } = withoutText(last.finding);
    const earlier = finding.state === 'open' ? last : undefined;
    this.add(place, { ...last, finding }, { state: 'erased', changedAt: recordedAt, erasure }, earlier);
  }

  /** Adds an item. `earlier` is the open one about the same finding, if there is one. */
  private add(
    place: Place,
    draft: Draft,
    change: Pick<StoredFinding, 'state' | 'changedAt' | 'restates' | 'erasure'>,
    earlier?: ParsedRow,
  ): ParsedRow {
    const isOpen = change.state === 'open';
    if (earlier) this.close(earlier);
    if (isOpen !== (earlier !== undefined)) this.count(draft, isOpen ? 1 : -1);
    if (isOpen && draft.isViolation) for (const link of draft.finding.chain) this.accusedUnder.add(link);
    // A spread that is followed by more members is several times slower than these in Node.js 20.
    const finding = Object.assign({}, draft.finding, change);
    const { isViolation, terms } = draft;
    const row = Object.assign(place, { isViolation, terms, item: JSON.stringify(finding), finding });
    this.added.set(row, isOpen);
    // A total's sources are noted where it is counted.
    if (isOpen && finding.code !== TOTAL)
      for (const source of toldOf(row)) this.sources.push({ source, idx: row.index });
    this.bytes += row.item.length;
    this.changed = Math.max(this.changed, place.logSize);
    return row;
  }

  private close(row: ParsedRow): void {
    if (this.added.has(row)) this.added.set(row, false);
    else this.closed.push(row);
    if (row.finding.restates) this.deleted.push(row);
  }

  private count({ isViolation, finding: { code } }: Draft, change: 1 | -1): void {
    const severity = isViolation ? 'violation' : 'notice';
    let count = this.counts.find((each) => each.code === code && each.severity === severity);
    if (!count) this.counts.push((count = { code, severity, open: 0, opened: 0 }));
    count.open += change;
    if (change > 0) count.opened++;
  }
}

function isSame(
  { terms, finding: { state, changedAt, restates, ...stored } }: ParsedRow,
  draft: Draft,
): boolean {
  return terms.join('') === draft.terms.join('') && JSON.stringify(stored) === JSON.stringify(draft.finding);
}

/** These rest on entries from before the Decision alone, so nothing but an erasure ends one. */
const ONLY_ERASED = ['EVIDENCE_NOT_AN_ACCEPTANCE', 'EVIDENCE_TERMS_DIFFER', 'EVIDENCE_NOT_BOUND'];

/** No evidence has cleared a rejection whose Co-Op entry can no longer be read. */
const isErased = ({ code, variant }: StoredFinding, drafts: readonly Draft[]): boolean =>
  ONLY_ERASED.includes(code) ||
  (code === 'EVIDENCE_WAS_REJECTION' &&
    drafts.some(({ finding }) => finding.code === 'EVIDENCE_NOT_DISCLOSED' && finding.variant === variant));
