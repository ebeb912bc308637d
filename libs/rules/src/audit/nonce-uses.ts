import type { Mandate } from '#hacp';
import { groupBy, Groups } from '../group.js';
import { finding, type Finding } from './finding.js';
import type { Action } from './record.js';

interface Use extends Pick<Action, 'id' | 'index' | 'time' | 'selected'> {
  verifier: string;
  actionDigest: string;
  leaf?: Mandate;
}

/** Finds a verifier that allowed one envelope, or one live nonce, twice. */
export class NonceUses {
  private readonly uses = new Groups<string, Use>();

  add(
    { id, index, time, selected, receipt: { verifier, actionDigest }, envelope }: Action,
    leaf?: Mandate,
  ): void {
    const nonce = JSON.stringify(
      envelope ? [verifier, envelope.agent, envelope.nonce] : [verifier, actionDigest],
    );
    this.uses.add(nonce, { id, index, time, selected, verifier, actionDigest, leaf });
  }

  *findings(): Generator<Finding> {
    for (const uses of this.uses.values()) {
      if (uses.length < 2) continue;
      uses.sort((a, b) => a.time - b.time || a.index - b.index);
      const byEnvelope = groupBy(uses, ({ actionDigest }) => actionDigest);
      // Nonces are kept for each audience, until the Mandate that they were used under ends.
      const holders = new Map<string, Use>();
      for (const use of uses) {
        const audience = use.leaf?.audience ?? [];
        const [original = use] = byEnvelope.of(use.actionDigest);
        const earlier =
          original === use
            ? audience.map((name) => holders.get(name)).find((held) => held && isLive(held, use.time))
            : original;
        if (earlier && (earlier.selected || use.selected)) yield repeated(earlier, use);
        for (const name of audience) if (!isLive(holders.get(name), use.time)) holders.set(name, use);
      }
    }
  }
}

const isLive = (use: Use | undefined, time: number): boolean =>
  use !== undefined && !(use.leaf && time >= Date.parse(use.leaf.notAfter));

function repeated(earlier: Use, use: Use): Finding {
  const what =
    earlier.actionDigest === use.actionDigest ? 'the same envelope' : 'the same nonce of one agent';
  const [first, second] = [earlier, use].map(
    ({ id, time }) => `${new Date(time).toISOString()} (Receipt ${id})`,
  );
  const message = `${use.verifier} allowed ${what} twice: at ${first} and at ${second}.`;
  return isLive(earlier, use.time)
    ? finding('ALLOW_REPLAYED', use, [earlier.id], message)
    : finding(
        'STRICTER_RULE',
        use,
        [earlier.id],
        `${message} The Mandate had ended, and the reference SDK forgets its nonces then.`,
      );
}
