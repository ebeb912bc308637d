import type { LedgerClient } from '#client';
import { verifySignature } from '#ed25519';
import { hasValidProof, keyUseFault, publicKeyOf, PURPOSES, quote, Refusal, type Receipt } from '#hacp';
import type { KeyState } from '#rules';
import { admissionFaultsOf } from './recordable.js';

const REFRESH_EVERY_MS = 1000;
/** How long an action waits for the ledger before it uses a cached answer that has not expired. */
const REFRESH_WAIT_MS = 250;

/** The receiver's own key, as the ledger knows it. Nothing is allowed while that key is not valid. */
export class OwnKey {
  private known?: { key: KeyState; askedAt: number };
  private refreshing?: { answer: Promise<KeyState>; answerOrTimeout: Promise<unknown> };
  private isSignerVerified = false;

  /** With `maxAgeMs`, the ledger is asked once a second, and its last answer is used for that long while it is unreachable. */
  constructor(
    private readonly ledger: LedgerClient,
    private readonly own: Pick<KeyState, 'verificationMethod' | 'controller'>,
    private readonly maxAgeMs?: number,
  ) {}

  /** Throws unless the key may sign a Receipt that is dated `at`. */
  async checkMaySign(at: Date): Promise<void> {
    const key = await this.lookUp();
    if (key.controller !== this.own.controller)
      throw this.unfit(`the ledger has it as ${quote(key.controller)}'s`);
    const fault = keyUseFault(key, { to: 'rely', purpose: PURPOSES.receipt, signedAt: at.getTime() });
    if (fault) throw this.unfit(fault.message);
  }

  /** Throws if the ledger would refuse a Receipt's shape, or its signature. Only the first signature is verified: that shows `key.sign` uses the registered key. */
  async checkReceipt(receipt: Receipt): Promise<void> {
    // A fault with a `name` is an overlong id copied from the envelope, which `checkRecordable` has already allowed.
    const fault = admissionFaultsOf(receipt).find(({ name }) => name === undefined);
    if (fault)
      throw new Refusal(
        'RECEIPT_NOT_RECORDABLE',
        `the ledger would refuse the Receipt: ${fault.refusal.message}`,
      );
    if (this.isSignerVerified || !this.known) return;
    this.isSignerVerified = await hasValidProof(receipt, publicKeyOf(this.known.key), verifySignature);
    if (!this.isSignerVerified)
      throw this.unfit('key.sign does not give a signature by the key that is registered under that id');
  }

  private async lookUp(): Promise<KeyState> {
    if (this.maxAgeMs === undefined) return this.ask();
    const age = performance.now() - (this.known?.askedAt ?? -Infinity);
    if (this.known && age < Math.min(REFRESH_EVERY_MS, this.maxAgeMs)) return this.known.key;
    if (!this.refreshing) {
      const answer = this.ask().finally(() => (this.refreshing = undefined));
      const timeUp = new Promise((resolve) => setTimeout(resolve, REFRESH_WAIT_MS).unref());
      this.refreshing = { answer, answerOrTimeout: Promise.race([answer.catch(() => undefined), timeUp]) };
    }
    const { answer, answerOrTimeout } = this.refreshing;
    if (age < this.maxAgeMs) await answerOrTimeout;
    return age < this.maxAgeMs && this.known ? this.known.key : answer;
  }

  private async ask(): Promise<KeyState> {
    const askedAt = performance.now();
    const key = await this.ledger.key(this.own.verificationMethod).catch((error: Refusal) => {
      throw error.code === 'NOT_FOUND' ? this.unfit('it is not registered with the ledger') : error;
    });
    this.known = { key, askedAt };
    return key;
  }

  private unfit(why: string): Refusal {
    const id = quote(this.own.verificationMethod);
    return new Refusal(
      'RECEIVER_KEY_UNFIT',
      `the receiver cannot sign Receipts with ${id}, and allows nothing: ${why}`,
    );
  }
}
