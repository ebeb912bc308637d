import { hasCode, type ActionEnvelope, type Receipt } from '#hacp';
import type { Receiver } from '#receiver';
import type { Calls, StoredCall } from './mcp/store/calls.js';

/** How long the first repeat of a call that was settled as a success is told so, and not run. */
const TELL_SECONDS = 24 * 3600;

export interface UnknownAction {
  actionDigest: string;
  envelope: ActionEnvelope;
  /** Absent for an MCP call of which the receiver's store has no record. */
  receipt?: Receipt;
}

/**
 * The gateway's actions of unknown outcome, for its operator. Besides the receiver's, these are the MCP calls that it has no
 * record of, since its store was lost, or the gateway's identity or audience has changed.
 */
export class Unsettled {
  constructor(
    readonly receiver: Receiver,
    private readonly calls?: Calls,
  ) {}

  /** Oldest first. */
  async list(limit: number): Promise<UnknownAction[]> {
    const known = await this.receiver.unsettled({ limit });
    const digests = new Set(known.map(({ actionDigest }) => actionDigest));
    const others = ((await this.calls?.unsettled(limit)) ?? []).filter(
      (call) => !digests.has(call.actionDigest),
    );
    const areLost = await Promise.all(others.map((call) => this.isLost(call)));
    const lost = others
      .filter((_, i) => areLost[i])
      .map(({ actionDigest, envelope }) => ({ actionDigest, envelope }));
    return [...lost, ...known].slice(0, limit);
  }

  /** Says whether the receiver had a record of the action. If it had none, no outcome goes to the ledger. */
  async settle(actionDigest: string, report: Parameters<Receiver['settle']>[1]): Promise<boolean> {
    const [call] = (await this.calls?.unsettled(1, actionDigest)) ?? [];
    const hadRecord = await this.receiver.settle(actionDigest, report).then(
      () => true,
      async (error: unknown) => {
        if (call && hasCode(error, 'NOT_FOUND', 'ALREADY_SETTLED') && (await this.isLost(call))) return false;
        throw error;
      },
    );
    // After a crash here, the next repeat of the call learns its outcome from the receiver.
    if (call)
      await (report.outcome === 'FAILED' ? this.calls?.release(call) : this.calls?.endIn(call, TELL_SECONDS));
    return hadRecord;
  }

  private async isLost({ envelope }: StoredCall): Promise<boolean> {
    const call = { envelope, authenticatedAgent: envelope.agent, target: envelope.action.target };
    try {
      return !(await this.receiver.storedAnswer(call))?.outcome;
    } catch (error) {
      if (hasCode(error, 'ACTION_IN_PROGRESS')) return false;
      throw error;
    }
  }
}
