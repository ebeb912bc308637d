import { cut, type Mandate } from '#hacp';
import { Groups, unique } from '../group.js';
import { isUnderAudience } from './audience.js';
import { finding, type Finding } from './finding.js';
import type { Action, AuditFacts } from './record.js';
import { UsesByNonce, type Use } from './uses-by-nonce.js';

/**
 * Finds a verifier that allowed one envelope, or one live nonce, twice. A receiver keeps nonces apart for each of its
 * audiences, until the Mandate that they were used under ends. A Receipt names no audience, so it is worked out.
 */
export class NonceUses {
  private readonly uses = new UsesByNonce();

  constructor(private readonly facts: Pick<AuditFacts, 'audiencesOf'>) {}

  add(
    { id, index, time, selected, receipt: { verifier, actionDigest }, envelope }: Action,
    leaf?: Mandate,
  ): void {
    const nonce = JSON.stringify(
      envelope ? [verifier, envelope.agent, envelope.nonce] : [verifier, actionDigest],
    );
    const target = envelope?.action.target;
    this.uses.add(nonce, { id, index, time, selected, verifier, actionDigest, target, leaf });
  }

  *findings(): Generator<Finding> {
    for (const uses of this.uses.repeated()) {
      uses.sort((a, b) => a.time - b.time || a.index - b.index);
      const [certain, possible] = [new NonceStores(), new NonceStores()];
      for (const use of uses) {
        const { stores, capacity, likely } = this.storesOf(use);
        const found = judge(use, certain.take(stores, use, capacity), possible.take(likely, use));
        if (found && (found.earlier.selected || use.selected)) yield describe(found, use);
      }
    }
  }

  /**
   * Works out in which of a receiver's nonce stores a use may have been kept. Uses that share one of `stores` are surely
   * a replay once they outnumber `capacity`. Those that share one of `likely` may be one.
   */
  private storesOf(use: Use): { stores: string[]; capacity: number; likely: string[] } {
    const { verifier, leaf, target, actionDigest } = use;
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
      return { stores: [JSON.stringify(['any of', own.sort()])], capacity: own.length, likely };
    const stores = [`envelope ${actionDigest}`];
    if (audiences.length === 1) stores.push(`audience ${audiences[0]}`);
    else if (audiences.length > 1 && target !== undefined)
      stores.push(JSON.stringify([audiences[0], target]));
    return { stores, capacity: 1, likely };
  }
}

/** For each store, the uses whose nonce is kept there the longest, longest first. */
class NonceStores {
  private readonly uses = new Groups<string, Use>();

  /** Adds a use to some stores. If one was already full, gives the earlier use that the new one conflicts with. */
  take(stores: readonly string[], use: Use, capacity = 1): Use | undefined {
    let longest: Use | undefined;
    for (const store of stores) {
      const held = this.uses.of(store);
      const holder = held[capacity - 1];
      if (holder && !(longest && keptUntil(longest) >= keptUntil(holder))) longest = holder;
      const rank = held.findLastIndex((other) => keptUntil(other) >= keptUntil(use)) + 1;
      this.uses.set(store, held.toSpliced(rank, 0, use).slice(0, capacity));
    }
    return longest;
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
