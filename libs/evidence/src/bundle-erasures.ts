import { ErasedChains, erasedReceiptFinding, mayHaveSelected, type ErasedChain } from '#audit';
import { digestOf, type Receipt } from '#hacp';
import { erasedEntriesOf } from '#kinds';
import type { AuditFacts, Entry, Finding } from '#rules';
import type { BundleStatement, EntryLine } from './bundle-format.js';
import { IndexSet } from './index-set.js';

/** What is erased of the records that a bundle's query may select. It is all the ledger's word. */
export interface Erased {
  /** How many entries, in all and by kind, and under how many Decisions. */
  entries: number;
  counts: Record<string, number>;
  decisions: number;
  /** The violations that were open under those Decisions. */
  violations: number;
  /** The erasure entries. A party-limited bundle gives no `reason`, and the numbers above then leave that entry out. */
  erasures: { index: number; recordedAt: string; reason?: string }[];
}

/** A bundle's erasure entries, and which missing bodies they account for. */
export class BundleErasures {
  readonly chains = new ErasedChains();
  /** By kind: the entries with no body, and those that a later erasure names as of that kind. */
  private readonly bodiless = new Map<string, IndexSet>();
  private readonly named = new Map<string, IndexSet>();
  private readonly entries = new Map<number, Erased['erasures'][number] & { selected: boolean }>();
  private readonly expected: Map<string, Receipt>;
  private readonly erasedReceipts = new Set<Receipt>();

  constructor(expected: readonly Receipt[] = []) {
    this.expected = new Map(expected.map((receipt) => [digestOf(receipt), receipt]));
  }

  line({ index, leaf: { kind, recordedAt }, selected, body }: EntryLine): void {
    if (kind === 'erasure') this.entries.set(index, { index, recordedAt, selected });
    if (!body && kind !== 'coop') setOf(this.bodiless, kind).addIfNew(index);
  }

  add({ record, index }: Entry & { kind: 'erasure' }): void {
    this.chains.add(record, index);
    Object.assign(this.entries.get(index) ?? {}, { reason: record.reason });
    for (const erased of erasedEntriesOf(record).filter((each) => each.index < index)) {
      setOf(this.named, erased.kind).addIfNew(erased.index);
      const receipt = this.expected.get(erased.digest);
      if (receipt) this.erasedReceipts.add(receipt);
    }
  }

  /** Of the entries with no body, Co-Op entries apart: how many an erasure names, and the first that none does. */
  accountForBodies(): { erased: number; firstWithheld?: number } {
    let [erased, first] = [0, Infinity];
    for (const [kind, indexes] of this.bodiless)
      for (const index of indexes)
        if (this.named.get(kind)?.has(index)) erased++;
        else first = Math.min(first, index);
    return { erased, firstWithheld: first < Infinity ? first : undefined };
  }

  /** Takes the erased Receipts off a receiver's list. One that is erased without its chain stays, and is missed. */
  reconcile(facts: AuditFacts): { expected: Receipt[]; findings: Finding[] } {
    const erased = new Set(
      [...this.erasedReceipts].filter(({ mandateRef }) => facts.closerOf?.(mandateRef) !== undefined),
    );
    return {
      expected: [...this.expected.values()].filter((receipt) => !erased.has(receipt)),
      findings: [...erased].map(erasedReceiptFinding),
    };
  }

  /** In a whole log every erasure counts, whatever the ledger has marked as selected. */
  summary(query: BundleStatement['query'], wholeLog: boolean): Erased | undefined {
    const mayMatch = mayHaveSelected(query);
    const isSelected = ({ erasures }: ErasedChain) => erasures.some((at) => this.entries.get(at)?.selected);
    const chains = this.chains.all().filter((chain) => wholeLog || (isSelected(chain) && mayMatch(chain)));
    const counting = new Set(chains.flatMap(({ erasures }) => erasures));
    const erasures = [...this.entries.values()]
      .filter(({ index, reason }) => reason === undefined || counting.has(index))
      .map(({ selected, ...erasure }) => erasure);
    return erasures.length > 0 ? { ...totalOf(chains), erasures } : undefined;
  }
}

function totalOf(chains: readonly ErasedChain[]): Omit<Erased, 'erasures'> {
  const total = { entries: 0, counts: {} as Erased['counts'], decisions: chains.length, violations: 0 };
  for (const { indexes, counts, violations } of chains) {
    total.entries += indexes.length;
    total.violations += violations;
    for (const [kind, count] of Object.entries(counts))
      total.counts[kind] = (total.counts[kind] ?? 0) + count;
  }
  return total;
}

function setOf(sets: Map<string, IndexSet>, kind: string): IndexSet {
  let set = sets.get(kind);
  if (!set) sets.set(kind, (set = new IndexSet()));
  return set;
}
