import type { Mandate } from '#hacp';
import type { Finding } from './finding.js';
import { NonceHistory, useOf } from './nonce-history.js';
import type { Action, AuditFacts } from './record.js';
import { UsesByNonce } from './uses-by-nonce.js';

/** Names the nonce that an ALLOW spent at its verifier. Without the envelope, the envelope's digest stands for it. */
export const spentNonceOf = ({ receipt: { verifier, actionDigest }, envelope }: Action): string =>
  JSON.stringify(envelope ? [verifier, envelope.agent, envelope.nonce] : [verifier, actionDigest]);

/** Collects the ALLOWs of a bundle, and then judges those that share a nonce. */
export class NonceUses {
  private readonly uses = new UsesByNonce();

  constructor(private readonly facts: Pick<AuditFacts, 'audiencesOf'>) {}

  add(action: Action, leaf?: Mandate): void {
    this.uses.add(spentNonceOf(action), useOf(action, leaf));
  }

  *findings(): Generator<Finding> {
    for (const uses of this.uses.repeated()) {
      const history = new NonceHistory(this.facts);
      for (const index of history.update(uses)) {
        const replay = history.replayAt(index);
        if (replay && (replay.earlier.selected || replay.use.selected)) yield replay.finding;
      }
    }
  }
}
