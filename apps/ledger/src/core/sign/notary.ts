import {
  signStatement,
  writeBundle,
  type BundleLine,
  type BundleStatement,
  type FreshnessStatement,
  type LedgerSigner,
  type StatusStatement,
} from '#evidence';
import type { LedgerRecord } from '#rules';
import { signCheckpoint, type Checkpoint, type TreeHead } from '#tlog';
import type { ConfirmedView } from '../snapshot.js';
import type { Clock } from './clock.js';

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

/** Holds the ledger's key. Nothing else in the server does. */
export class Notary {
  readonly #signer: LedgerSigner;

  constructor(
    readonly record: LedgerRecord,
    signer: LedgerSigner,
    private readonly clock: Clock,
  ) {
    this.#signer = signer;
  }

  /** The caller must have checked that the tree extends every one that was signed before. */
  checkpoint(tree: TreeHead): Promise<Checkpoint> {
    return signCheckpoint(tree, this.#signer.key, this.#signer.sign);
  }

  signerFor(view: ConfirmedView): StatementSigner {
    const { snapshot } = view;
    const [signer, signedAt] = [this.#signer, new Date(view.asOf)];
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
          { type: 'freshness', count: snapshot.feedCount, feedRoot: snapshot.roots.feedRoot, ...validity },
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
