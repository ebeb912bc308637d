import { cut, type Mandate } from '#hacp';
import { hasTotals } from '../budget.js';
import { Groups, unique } from '../group.js';
import { isUnderAudience } from './audience.js';
import { finding, type Finding } from './finding.js';
import type { Action, AuditFacts } from './record.js';
import { claimsApproval } from './review-findings.js';
import type { Use } from './uses-by-nonce.js';

export function useOf({ id, index, time, selected, receipt, envelope }: Action, leaf?: Mandate): Use {
  const { verifier, actionDigest } = receipt;
  const [target, isReviewed] = [envelope?.action.target, claimsApproval(receipt)];
  return { id, index, time, selected, verifier, actionDigest, target, leaf, isReviewed };
}

/** A use, what was found of it, and how many changes each set of stores had taken before it. */
interface Step {
  use: Use;
  repeat?: Repeat;
  certain: number;
  possible: number;
}

const inOrder = (a: Use, b: Use): number => a.time - b.time || a.index - b.index;

/**
 * The uses of one nonce at one verifier. It finds those that allowed an envelope, or a live nonce, twice. A receiver
 * keeps nonces apart for each of its audiences, until the Mandate that they were used under ends. A Receipt names no
 * audience, so it is worked out.
 */
export class NonceHistory {
  private readonly steps: Step[] = [];
  private readonly byIndex = new Map<number, Step>();
  private readonly certain = new NonceStores();
  private readonly possible = new NonceStores();

  constructor(private readonly facts: Pick<AuditFacts, 'audiencesOf'>) {}

  get size(): number {
    return this.steps.length;
  }

  /**
   * Adds or replaces some uses, takes out those at the log indexes `removed`, and gives the indexes of the uses whose
   * finding has changed. A use depends only on earlier ones, so only those from the first change on are judged again.
   */
  update(uses: readonly Use[], removed: readonly number[] = []): number[] {
    const outdated = new Set([...removed, ...uses.map(({ index }) => index)]);
    const [first] = [...uses, ...[...outdated].flatMap((index) => this.byIndex.get(index)?.use ?? [])].sort(
      inOrder,
    );
    if (!first) return [];
    const undone = this.steps.splice(this.steps.findLastIndex(({ use }) => inOrder(use, first) < 0) + 1);
    if (undone[0]) this.certain.rewind(undone[0].certain);
    if (undone[0]) this.possible.rewind(undone[0].possible);
    for (const index of removed) this.byIndex.delete(index);

    const changed: number[] = [];
    const kept = undone.map(({ use }) => use).filter(({ index }) => !outdated.has(index));
    for (const use of [...kept, ...uses].sort(inOrder)) {
      const [before, after] = [this.byIndex.get(use.index)?.repeat, this.take(use)];
      if (before?.code !== after?.code || before?.earlier.index !== after?.earlier.index)
        changed.push(use.index);
    }
    return changed;
  }

  /** The finding about the use at a log index, if it has one. */
  replayAt(index: number): { finding: Finding; use: Use; earlier: Use } | undefined {
    const { use, repeat } = this.byIndex.get(index) ?? {};
    return use && repeat && { finding: describe(repeat, use), use, earlier: repeat.earlier };
  }

  private take(use: Use): Repeat | undefined {
    const step: Step = { use, certain: this.certain.changes, possible: this.possible.changes };
    const { stores, capacity, once = [], likely } = this.storesOf(use);
    const [sameEnvelope, sameNonce] = [
      this.certain.take(once, use),
      this.certain.take(stores, use, capacity),
    ];
    step.repeat = judge(use, sameEnvelope ?? sameNonce, this.possible.take(likely, use));
    this.steps.push(step);
    this.byIndex.set(use.index, step);
    return step.repeat;
  }

  /**
   * Works out in which of a receiver's nonce stores a use may have been kept. Uses that share one of `stores` are surely
   * a replay once they outnumber `capacity`, and so are two that share one of `once`. Those that share one of `likely`
   * may be one.
   */
  private storesOf(use: Use): { stores: string[]; capacity: number; once?: string[]; likely: string[] } {
    const { verifier, leaf, target, actionDigest } = use;
    const envelope = `envelope ${actionDigest}`;
    // A reviewed ALLOW spends no nonce. It may happen once for its envelope, at whichever audience.
    if (use.isReviewed) return { stores: [envelope], capacity: 1, likely: [envelope] };
    const named = unique(leaf?.audience ?? []);
    const among = (registered: string[]) => {
      const set = new Set(registered);
      return named.filter((audience) => set.has(audience));
    };
    const byTarget = (audiences: string[]) =>
      narrowed(audiences, (audience) => target !== undefined && isUnderAudience(target, audience));
    const own = among(this.facts.audiencesOf(verifier));
    const audiences = byTarget(own.length > 0 ? own : named);
    const likely = unique([...audiences, ...byTarget(among(this.facts.audiencesOf(verifier, use)))]);

    // The reference SDK does not compare the target with the audience, so an agent may use one nonce at each of them.
    if (own.length > 1)
      return {
        stores: [JSON.stringify(['any of', own.sort()])],
        capacity: own.length,
        // A total counts an envelope once, so it must not run once at each audience.
        once: leaf && hasTotals(leaf) ? [envelope] : [],
        likely: [...likely, envelope],
      };
    const stores = [envelope];
    if (audiences.length === 1) stores.push(`audience ${audiences[0]}`);
    else if (audiences.length > 1 && target !== undefined)
      stores.push(JSON.stringify([audiences[0], target]));
    return { stores, capacity: 1, likely };
  }
}

/** For each store, the uses whose nonce is kept there the longest, longest first. */
class NonceStores {
  private readonly uses = new Groups<string, Use>();
  /** Each store that was changed, with what it held before. */
  private readonly undoLog: [string, Use[]][] = [];

  get changes(): number {
    return this.undoLog.length;
  }

  /** Adds a use to some stores. If one was already full, gives the earlier use that the new one conflicts with. */
  take(stores: readonly string[], use: Use, capacity = 1): Use | undefined {
    let longest: Use | undefined;
    for (const store of stores) {
      const held = this.uses.of(store);
      const holder = held[capacity - 1];
      if (holder && !(longest && keptUntil(longest) >= keptUntil(holder))) longest = holder;
      // Among equals the latest comes first, so that a use that arrives late changes the finding of the next one only.
      const rank = held.findLastIndex((other) => keptUntil(other) > keptUntil(use)) + 1;
      if (rank >= capacity) continue;
      this.undoLog.push([store, held]);
      this.uses.set(store, held.toSpliced(rank, 0, use).slice(0, capacity));
    }
    return longest;
  }

  /** Undoes all but the first `changes` changes. */
  rewind(changes: number): void {
    for (const [store, held] of this.undoLog.splice(changes).reverse()) this.uses.set(store, held);
  }
}

interface Repeat {
  code: 'ALLOW_REPLAYED' | 'NOT_CHECKABLE' | 'STRICTER_RULE';
  earlier: Use;
}

function judge(use: Use, certain?: Use, possible?: Use): Repeat | undefined {
  if (certain && use.time < keptUntil(certain)) return { code: 'ALLOW_REPLAYED', earlier: certain };
  if (possible && use.time < keptUntil(possible)) return { code: 'NOT_CHECKABLE', earlier: possible };
  return certain?.actionDigest === use.actionDigest ? { code: 'STRICTER_RULE', earlier: certain } : undefined;
}

const REMARKS: Record<Repeat['code'], string> = {
  ALLOW_REPLAYED: '',
  NOT_CHECKABLE: ' It has several audiences, and only it knows whether both were at the same one.',
  STRICTER_RULE: ' The Mandate had ended, and the reference SDK forgets its nonces then.',
};

function describe({ code, earlier }: Repeat, use: Use): Finding {
  const what =
    earlier.actionDigest === use.actionDigest ? 'the same envelope' : 'the same nonce of one agent';
  const [first, second] = [earlier, use].map(
    ({ id, time }) => `${new Date(time).toISOString()} (Receipt ${cut(id)})`,
  );
  const message = `${cut(use.verifier)} allowed ${what} twice: at ${first} and at ${second}.${REMARKS[code]}`;
  return finding(code, use, [earlier.id], message);
}

const keptUntil = ({ leaf }: Use): number => (leaf ? Date.parse(leaf.notAfter) : Infinity);

/** The items that pass a test, or all of them if none does. */
function narrowed(items: string[], test: (item: string) => boolean): string[] {
  const passing = items.filter(test);
  return passing.length > 0 ? passing : items;
}
