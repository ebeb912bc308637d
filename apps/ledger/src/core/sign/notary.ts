import {
  signLedgerCheckpoint,
  signStatement,
  writeBundle,
  type BundleLine,
  type BundleStatement,
  type FreshnessStatement,
  type LedgerSigner,
  type StatusStatement,
} from '#evidence';
import type { LedgerRecord } from '#rules';
import type { EventStore } from '#storage';
import type { Checkpoint } from '#tlog';
import { corrupt } from '../format/damage.js';
import type { Trees } from '../format/trees.js';
import type { ConfirmedView } from '../snapshot.js';
import type { Clock } from './clock.js';
import { readKeyChain, type KeyChain } from './key-chain.js';
import type { Keyring } from './keyring.js';

/** What a feature says about one chain. The notary adds the members that tie it to the log and to a time. */
export type StatusClaim = Omit<
  StatusStatement,
  'v' | 'type' | 'asOf' | 'expiresAt' | 'size' | 'root' | 'proof'
> & {
  /** The statement must expire by this time, in milliseconds since 1970. */
  notAfter?: number;
};

/** Signs statements about one confirmed view. Call it after reading, since it first checks that the reads were sound. */
export interface StatementSigner {
  statuses(claims: readonly StatusClaim[]): Promise<StatusStatement[]>;
  freshness(): Promise<FreshnessStatement>;
  /** A bundle's text. The closing statement is signed only if the reads behind all of its lines were sound. */
  bundle(lines: AsyncIterable<BundleLine[]>, query: BundleStatement['query']): AsyncIterable<string>;
}

/**
 * Signs with the ledger's keys. Nothing else in the server does. Which keys sign follows from the log that is signed
 * for, and from no clock and no setting, so replicas cannot disagree on it.
 */
export class Notary {
  readonly record: LedgerRecord;
  readonly #keyring: Keyring;
  /** A view's signer lives as long as the view, so an export that a rotation overtakes is signed as it began. */
  readonly #signers = new WeakMap<KeyChain, LedgerSigner>();

  constructor(
    /** The keys of the last log that this replica was asked to sign. */
    public keys: KeyChain,
    keyring: Keyring,
    private readonly events: EventStore,
    private readonly clock: Clock,
  ) {
    this.record = keys.record;
    this.#keyring = keyring;
  }

  /** The caller must have checked that the trees are the event store's, and extend every one that was signed before. */
  async checkpoint({ log, ledgerKey }: Trees): Promise<{ checkpoint: Checkpoint; keys: KeyChain }> {
    const keys = this.keys.index === ledgerKey ? this.keys : await readKeyChain(this.events, log.size);
    if (keys.index !== ledgerKey) throw corrupt(ledgerKey, 'should be a ledger-key entry');
    this.keys = keys;
    let signer = this.#signers.get(keys);
    if (!signer) this.#signers.set(keys, (signer = await this.#keyring.signerFor(keys)));
    return { checkpoint: await signLedgerCheckpoint({ size: log.size, root: log.root() }, signer), keys };
  }

  signerFor(view: ConfirmedView): StatementSigner {
    const { snapshot } = view;
    const [signer, signedAt] = [this.#signers.get(snapshot.keys), new Date(view.asOf)];
    if (!signer) throw new TypeError('the view has no checkpoint of this notary');
    const expiry = view.asOf + this.record.freshnessWindowSeconds * 1000;
    const validity = {
      asOf: signedAt.toISOString(),
      expiresAt: new Date(expiry).toISOString(),
      size: snapshot.size,
      root: snapshot.roots.root,
    };
    const check = async () => {
      await view.assertIntact();
      this.clock.assertSound();
    };
    this.clock.assertSound();
    return {
      async statuses(claims) {
        await check();
        return Promise.all(
          claims.map(({ notAfter = Infinity, ...claim }) => {
            const expiresAt = notAfter < expiry ? new Date(notAfter).toISOString() : validity.expiresAt;
            return signStatement({ type: 'status', ...claim, ...validity, expiresAt }, signer, signedAt);
          }),
        );
      },
      // The feed's size and root come from the confirmed trees, and not from a read that could be unsound.
      freshness: () =>
        signStatement(
          {
            type: 'freshness',
            count: snapshot.feedCount,
            feedRoot: snapshot.roots.feedRoot,
            ...validity,
            ...snapshot.keys.listed,
          },
          signer,
          signedAt,
        ),
      bundle(lines, query) {
        async function* checked(): AsyncGenerator<BundleLine[]> {
          yield* lines;
          await check();
        }
        return writeBundle(
          checked(),
          { query, checkpoint: snapshot.checkpoint.note, asOf: validity.asOf },
          signer,
        );
      },
    };
  }
}
