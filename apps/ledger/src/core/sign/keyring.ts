import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Unavailable } from '#api';
import type { LedgerSigner } from '#evidence';
import type { KeyPair } from '#key-pair';
import type { VerifierKey } from '#tlog';
import { hasKey, type KeyChain } from './key-chain.js';

/** Loading may run a command or call a secret manager, so a replica that lacks a key tries no more often than this. */
const RETRY_MS = 1000;
/** A request waits this long for a load, and is then refused while the load goes on. */
const PATIENCE_MS = 2000;

/** The private keys that this replica holds. They stay in memory, so a secret manager that is down stops nothing. */
export class Keyring {
  /** How many keys the last attempt to sign lacked. */
  missing = 0;
  private retry?: Promise<void>;
  private retryAt = 0;
  private failure?: string;

  constructor(
    private held: KeyPair[],
    private readonly load: () => Promise<KeyPair[]>,
    private readonly logger?: Logger,
  ) {}

  /** Loads the keys anew, adds them to those that it holds, and gives what a restart would find. */
  async reload(): Promise<KeyPair[]> {
    const loaded = await this.load();
    this.held = [...loaded, ...this.held.filter((key) => !hasKey(loaded, key))];
    return loaded;
  }

  canSign(chain: KeyChain): boolean {
    return lacking(this.held, chain.signing).length === 0;
  }

  /** Signs with the keys that a chain demands, and with no other. If one is missing, it first looks for it again. */
  async signerFor(chain: KeyChain): Promise<LedgerSigner> {
    if (!this.canSign(chain)) await this.tryAgain();
    const missing = lacking(this.held, chain.signing);
    this.missing = missing.length;
    const signer = signerFrom(this.held, chain);
    if (!signer) {
      // Anyone may be shown this, and the cause may name a path or a host.
      const cause = this.failure === undefined ? '' : '; loading fails, and its log says why';
      throw new Unavailable(
        'SIGNING_KEY_MISSING',
        `this replica lacks the private key of ${namesOf(missing)}, and goes on once it can load it${cause}`,
      );
    }
    this.held = this.held.filter((key) => !hasKey(chain.ended, key));
    return signer;
  }

  private async tryAgain(): Promise<void> {
    if (!this.retry && performance.now() < this.retryAt) return;
    this.retry ??= this.reload()
      .then(
        () => undefined,
        ({ message }: Error) => message,
      )
      .then((failure) => {
        if (failure !== undefined && failure !== this.failure)
          this.logger?.error({ cause: failure }, 'the signing keys cannot be loaded');
        [this.failure, this.retry, this.retryAt] = [failure, undefined, performance.now() + RETRY_MS];
      });
    await Promise.race([this.retry, sleep(PATIENCE_MS, undefined, { ref: false })]);
  }
}

export const lacking = (held: readonly KeyPair[], wanted: readonly VerifierKey[]): VerifierKey[] =>
  wanted.filter((key) => !hasKey(held, key));

export const namesOf = (keys: readonly VerifierKey[]): string => keys.map(({ text }) => text).join(' and ');

/** The signer of a key and, during a rotation, of the next. Nothing unless both are held. */
export function signerFrom(
  held: readonly KeyPair[],
  { key, next }: Pick<KeyChain, 'key' | 'next'>,
): LedgerSigner | undefined {
  const [own, second] = [key, next].map((wanted) => {
    const pair = wanted && held.find((each) => hasKey([each], wanted));
    return pair && { key: wanted, sign: pair.sign };
  });
  return own && (!next || second) ? { ...own, next: second } : undefined;
}
