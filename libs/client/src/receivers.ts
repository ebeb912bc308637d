import { ReceiverList, type ReceiverInfo } from '#api';
import { checkAs, isOutage, Refusal } from '#hacp';
import type { Call, Transport } from './transport.js';

const POLL_MS = 100;
const LEAST_TIMEOUT_MS = 2000;

/** Who holds the first `count` items of the feed. */
export interface Delivery {
  /** False if any receiver lacks them, and also if the ledger knows of none. */
  all: boolean;
  count: number;
  have: ReceiverInfo[];
  lack: ReceiverInfo[];
}

/**
 * The receivers that follow a ledger's feed. It needs the role `revoker`. A position is its mirror's word, and has no proof.
 *
 * @example
 * await ledger.markKeyCompromised({ verificationMethod, reason });
 * const { all, lack } = await ledger.receivers.waitForAll({ timeoutMs: 10_000 });
 */
export class ReceiversClient {
  constructor(private readonly transport: Transport) {}

  list(): Promise<ReceiverList> {
    return this.ask({});
  }

  /** Forgets a mirror that has died, so that nothing waits for it. */
  async forget(id: string): Promise<void> {
    if (!/^\w+$/.test(id)) throw new Refusal('WRONG_CALL', "expected a mirror's id, which starts with mir_");
    await this.transport.send(`v1/receivers/${id}`, { method: 'DELETE' }, () => Promise.resolve());
  }

  /** Waits until every receiver holds all that was acknowledged before this call, or the time is up. */
  async waitForAll({ timeoutMs = 30_000 } = {}): Promise<Delivery> {
    const deadline = performance.now() + timeoutMs;
    let delivery: Delivery | undefined;
    for (let pauseMs = POLL_MS; ; pauseMs = Math.min(1000, pauseMs * 1.2)) {
      const left = deadline - performance.now();
      try {
        const { count, items } = await this.ask({ once: true, timeoutMs: Math.max(LEAST_TIMEOUT_MS, left) });
        // The first count stays the target, or a busy feed would never let the wait end.
        delivery = deliveryOf(delivery?.count ?? count, items);
      } catch (error) {
        if (!isOutage(error) || (left <= 0 && !delivery)) throw error;
      }
      if (delivery && (delivery.all || left <= 0 || delivery.have.length + delivery.lack.length === 0))
        return delivery;
      await new Promise((resolve) =>
        setTimeout(resolve, Math.max(0, Math.min(pauseMs, deadline - performance.now()))),
      );
    }
  }

  private async ask(call: Call): Promise<ReceiverList> {
    return checkAs(ReceiverList, await this.transport.json('v1/receivers', call), 'UNEXPECTED_ANSWER');
  }
}

function deliveryOf(count: number, receivers: ReceiverInfo[]): Delivery {
  const holds = (receiver: ReceiverInfo) => (receiver.count ?? -1) >= count;
  const [have, lack] = [receivers.filter(holds), receivers.filter((receiver) => !holds(receiver))];
  return { all: have.length > 0 && lack.length === 0, count, have, lack };
}
