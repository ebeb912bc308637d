import {
  addCharge,
  chargesOf,
  emptyTotal,
  isExceeded,
  mandateRefOf,
  totalFinding,
  type Charge,
  type Total,
} from '#audit';
import { decisionIdOf, linksOf, summarizeAuthority, unique, walkChain, type LinkEntry } from '#rules';
import { slices } from '#sql';
import type { FindingCommit, FindingIndex } from '../../../core/index.js';
import type { LoggedAction } from './action-records.js';
import { RECORDS_AT_ONCE, type Batch } from './batch.js';
import type { Changes } from './changes.js';
import { draftsOf } from './draft.js';
import type { JudgeParts } from './parts.js';

interface Running {
  id: string;
  total: Total;
  /** Whether it was exceeded after the last batch that has ended, and whether it is now. */
  wasExceeded: boolean;
  isExceeded: boolean;
  /** The last batch that changed it and left it exceeded, unless that has its item already. */
  unstated?: Batch;
}

/** The totals that one run of batches changes. */
export class RunningTotals {
  private readonly totals = new Map<number, Running>();
  private readonly touched = new Set<number>();

  constructor(
    private readonly stored: FindingIndex,
    private readonly parts: Pick<JudgeParts, 'records' | 'authority' | 'totals'>,
    private readonly changes: Changes,
    private readonly afterStep: () => Promise<void>,
  ) {}

  /** Counts new ALLOWs, and corrects the count of those whose envelope or chain has only now arrived. */
  async update(allows: readonly LoggedAction[], { start }: Batch): Promise<void> {
    const earlier = (id: string) => {
      const link = this.parts.authority.find(id);
      return link && link.entry.index < start ? link : undefined;
    };
    const charges = allows.flatMap((allow): [Charge, 1 | -1][] => {
      const { envelope, envelopeIndex = start, index } = allow;
      if (!envelope) return [];
      const chain = this.parts.authority.chain(envelope.mandateRef);
      const wasCounted = index < start && envelopeIndex < start;
      if (wasCounted && linksOf(chain).every(({ id }) => earlier(id))) return [];
      const before = wasCounted ? chargesOf(allow, walkChain(envelope.mandateRef, earlier)) : [];
      return [
        ...before.map((charge): [Charge, -1] => [charge, -1]),
        ...chargesOf(allow, chain).map((charge): [Charge, 1] => [charge, 1]),
      ];
    });
    await this.add(charges);
    for (const allow of allows) this.noteSources(allow);
  }

  /** Counts a link's total again from all the ALLOWs under it, after some that it had counted were erased. */
  async recount(link: LinkEntry, allowsUnder: AsyncIterable<readonly LoggedAction[]>): Promise<void> {
    const { index } = link.entry;
    await this.load([link]);
    Object.assign(this.totals.get(index) as Running, { isExceeded: false });
    Object.assign((this.totals.get(index) as Running).total, emptyTotal());
    this.touched.add(index);
    for await (const allows of allowsUnder) {
      const charges = allows.flatMap((allow) =>
        chargesOf(allow, this.parts.authority.chain(mandateRefOf(allow))),
      );
      await this.add(charges.flatMap((charge) => (charge.link.id === link.id ? [[charge, 1]] : [])));
    }
  }

  /** A Mandate may name one Decision and hang under another. Its actions count under both, and go when either is erased. */
  private noteSources(allow: LoggedAction): void {
    const chain = this.parts.authority.chain(mandateRefOf(allow));
    if (unique(chain.mandates.map(decisionIdOf)).length < 2) return;
    for (const { link } of chargesOf(allow, chain))
      this.changes.sources.push({ source: allow.index, idx: link.entry.index });
  }

  private async add(charges: readonly [Charge, 1 | -1][]): Promise<void> {
    await this.load(unique(charges.map(([{ link }]) => link)));
    for (const [charge, sign] of charges) {
      const { index } = charge.link.entry;
      const running = this.totals.get(index) as Running;
      addCharge(running.total, charge, sign);
      running.isExceeded = isExceeded(charge.link, running.total);
      this.touched.add(index);
    }
  }

  /** Opens and retracts findings. One that only has a new sum waits for the run's end, since the next batch may change it again. */
  async endBatch(batch: Batch): Promise<void> {
    const due: [number, Batch][] = [];
    for (const index of this.touched) {
      const running = this.totals.get(index) as Running;
      if (running.isExceeded !== running.wasExceeded) due.push([index, batch]);
      running.unstated = running.isExceeded && running.wasExceeded ? batch : undefined;
      running.wasExceeded = running.isExceeded;
    }
    this.touched.clear();
    await this.state(due, batch);
  }

  /** Gives the totals to store. `last` is the run's last batch. */
  async endRun(last: Batch): Promise<FindingCommit['totals']> {
    await this.state(
      [...this.totals].flatMap(([index, { unstated }]) => (unstated ? [[index, unstated]] : [])),
      last,
    );
    return [...this.totals].map(([idx, { total }]) => ({ idx, total: encode(total) }));
  }

  private async load(links: readonly LinkEntry[]): Promise<void> {
    const absent = links.filter(({ entry }) => !this.totals.has(entry.index));
    if (absent.length === 0) return;
    const cache = this.parts.totals;
    const known = new Map(absent.map(({ entry: { index } }) => [index, cache.get(index)]));
    const unknown = [...known.keys()].filter((index) => !known.get(index));
    for (const { idx, total } of await this.stored.totals(unknown)) known.set(idx, decode(total));
    for (const link of absent) {
      const total = known.get(link.entry.index) ?? emptyTotal();
      cache.set(link.entry.index, total);
      const wasExceeded = isExceeded(link, total);
      this.totals.set(link.entry.index, { id: link.id, total, wasExceeded, isExceeded: wasExceeded });
    }
  }

  private async state(due: readonly [number, Batch][], { log }: Batch): Promise<void> {
    const [{ authority }, changes] = [this.parts, this.changes];
    for (const some of slices(due, RECORDS_AT_ONCE)) {
      await authority.loadChains(
        some.map(([index]) => (this.totals.get(index) as Running).id),
        log,
      );
      await changes.load(some.map(([index]) => index));
      for (const [index, batch] of some) {
        const { id, total, isExceeded } = this.totals.get(index) as Running;
        const link = authority.find(id) as LinkEntry;
        const subject = { entry: link.entry, ref: id, about: summarizeAuthority(id, authority.find) };
        const finding = {
          ...totalFinding(link, total, await this.idsOf(index, total.named, batch)),
          quotes: total.named,
        };
        for (const draft of draftsOf([finding], subject, authority))
          changes.setTotal(index, draft, isExceeded, batch);
      }
      await this.afterStep();
    }
  }

  /** The ids of some Receipts. The link's last item has most of them already. */
  private async idsOf(link: number, receipts: readonly number[], { log }: Batch): Promise<string[]> {
    const { quotes = [], related = [] } = this.changes.totalOf(link) ?? {};
    const known = new Map(related.map((id, i) => [quotes[i], id]));
    const read = await this.parts.records.read(
      receipts.filter((index) => !known.has(index)),
      log,
    );
    return receipts.map((index) => known.get(index) ?? read.get(index)?.record.id ?? '');
  }
}

type Encoded = [sum: string, count: number, roots: string, rootSquares: string, named: number[]];

const encode = ({ sum, count, roots, rootSquares, named }: Total): string =>
  JSON.stringify([String(sum), count, String(roots), String(rootSquares), named] satisfies Encoded);

function decode(json: string): Total {
  const [sum, count, roots, rootSquares, named] = JSON.parse(json) as Encoded;
  return { sum: BigInt(sum), count, roots: BigInt(roots), rootSquares: BigInt(rootSquares), named };
}
