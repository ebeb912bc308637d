import { isConfirmation } from '#audit';
import { cut, proofOf, signerOf, type SignedRecord } from '#hacp';
import {
  cutoffsOf,
  decisiveCutoffs,
  groupBy,
  idOf,
  inForceFrom,
  isSigned,
  knownFrom,
  linksOf,
  selectableOf,
  selects,
  walkChain,
  type Cutoff,
  type Entry,
  type Filters,
  type LinkedEvidence,
  type Selectable,
} from '#rules';
import type { BundleHoldings, Holding } from './bundle-holdings.js';
import type { LogPrefix } from './log-prefix.js';

export interface Omission {
  index: number;
  /** Whether the query selects it. Otherwise it is evidence for an entry that the query selects. */
  matches: boolean;
  description: string;
}

/** A search cannot read a Co-Op entry, so one is selected by its leaf alone, even where a bundle discloses it. */
export const undisclosedCoop = (index: number, recordedAt: string): Entry => ({
  kind: 'coop',
  record: { session: '' },
  index,
  recordedAt,
});

const MATCHES = 'matches the query';

/**
 * Works out from the log itself what a bundle had to hold, and notes what it does not. It asks for nothing that
 * docs/formats.md does not promise of a bundle, so that an honest ledger is never accused.
 */
export class Omissions {
  private readonly found = new Map<number, Omission>();
  private readonly followedRefs = new Set<string>();
  private readonly followedKeys = new Set<string>();
  private readonly neededLinks = new Set<number>();

  constructor(
    private readonly query: Filters,
    private readonly log: LogPrefix,
    private readonly bundle: BundleHoldings,
  ) {}

  /** Takes any entry but those of actions. */
  checkEntry(entry: Entry): void {
    const selectable = selectableOf(entry);
    if (this.log.maySee(entry) && this.selects(selectable)) this.needMatch(entry, selectable);
  }

  /** Gives what is missing: the matches first, and each group in log order. */
  finish(cited: readonly LinkedEvidence[]): Omission[] {
    for (const { decisionIndex, index, recordedAt } of cited)
      if (this.neededLinks.has(decisionIndex))
        this.need(undisclosedCoop(index, recordedAt), 'leaf', `is the evidence of entry ${decisionIndex}`);
    this.needWithConfirmations(cited.filter(({ decisionIndex }) => this.neededLinks.has(decisionIndex)));
    return [...this.found.values()].sort(
      (a, b) => Number(b.matches) - Number(a.matches) || a.index - b.index,
    );
  }

  /** Whoever is shown a confirmation may read its session, and so is owed the entries that say whether it was approved. */
  private needWithConfirmations(cited: readonly LinkedEvidence[]): void {
    for (const links of groupBy(
      cited,
      ({ decisionIndex, session }) => `${decisionIndex} ${session}`,
    ).values()) {
      const shown = links.filter(
        ({ entry, index }) => isConfirmation(entry?.payload) && this.bundle.holds(index, 'body'),
      );
      const [first] = shown;
      if (!first) continue;
      const indexes = [
        ...links.map(({ index }) => index),
        ...shown.flatMap(({ preemptedAt }) => preemptedAt ?? []),
      ];
      for (const index of indexes.filter((each) => each < first.decisionIndex))
        this.need(
          undisclosedCoop(index, first.recordedAt),
          'body',
          `bears on the confirmation in entry ${first.index}`,
        );
    }
  }

  selects(selectable: Selectable): boolean {
    return selects(this.query, selectable, this.log.find);
  }

  needMatch(entry: Entry, { refs }: Selectable): void {
    // Only a signed record is judged, so only there does the mark `selected` matter.
    this.need(entry, isSigned(entry) ? 'selected' : entry.kind === 'coop' ? 'leaf' : 'body', MATCHES);
    this.follow(entry, refs);
  }

  needEvidence(entry: Entry, why: string, refs: readonly string[] = []): void {
    this.need(entry, 'body', why);
    this.follow(entry, refs);
  }

  private follow(entry: Entry, refs: readonly string[]): void {
    if (isSigned(entry)) this.needKeys(entry.record, entry.index);
    for (const ref of refs) this.needChain(ref, entry.index);
  }

  private needKeys(record: SignedRecord, index: number): void {
    const signature = JSON.stringify([signerOf(record), proofOf(record).verificationMethod]);
    if (this.followedKeys.has(signature)) return;
    this.followedKeys.add(signature);
    for (const entry of this.log.keyHistoriesOf(record))
      this.need(entry, 'body', `belongs to the keys of whoever signed entry ${index}`);
  }

  private needChain(ref: string, index: number): void {
    const { facts, find, maySee } = this.log;
    if (this.followedRefs.has(ref) || !find(ref)) return;
    this.followedRefs.add(ref);
    const shown = walkChain(ref, find);
    for (const { entry } of linksOf(shown)) {
      this.neededLinks.add(entry.index);
      this.needEvidence(entry, `is in the chain of entry ${index}`);
    }
    const why = `cuts off the chain of entry ${index}`;
    const entriesOf = (cutoffs: Cutoff[]) => cutoffs.flatMap((cutoff) => this.log.at(cutoff.index) ?? []);
    for (const entry of entriesOf(cutoffsOf(shown, facts.cutoffsAt)))
      this.need(entry, maySee(entry) ? 'body' : 'leaf', why);

    // Where a cutoff's body is withheld, the audit went by the signed status, which may have left it out or postponed it.
    const told = this.bundle.cutoffsOf(ref);
    const isUntold = (real: Cutoff) =>
      !told.some(
        (each) =>
          each.index === real.index &&
          inForceFrom(each) <= inForceFrom(real) &&
          knownFrom(each) <= knownFrom(real),
      );
    for (const entry of entriesOf(decisiveCutoffs(facts.cutoffsOf(ref)).filter(isUntold)))
      this.note(entry, `${why}, and the signed status does not say so`);
  }

  private need(entry: Entry, holding: Holding, why: string): void {
    if (!this.bundle.holds(entry.index, holding)) this.note(entry, why);
  }

  private note(entry: Entry, why: string): void {
    const { index, kind } = entry;
    const matches = why === MATCHES;
    if (this.found.has(index) && !matches) return;
    const name = kind === 'coop' ? 'a Co-Op entry' : `${kind} ${cut(idOf(entry))}`;
    this.found.set(index, { index, matches, description: `entry ${index} (${name}) ${why}` });
  }
}
