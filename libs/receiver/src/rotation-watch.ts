import type { RotationStore } from '#client';
import type { Trust } from '#evidence';
import { isOutage } from '#hacp';
import type { Settings } from './options.js';
import { Periodic } from './periodic.js';

const ASK_EVERY_MS = 30_000;

/**
 * Has the client and the mirror remember rotations of the ledger's key in the receiver's store. Gives the function that ends that.
 * Stapled statements and a feed may all come from the thief of an old key, so a receiver that relies on them asks the ledger too.
 */
export function watchRotations({ ledger, revocation, store, onError }: Settings): () => Promise<void> {
  const follower = followerOf(ledger);
  if (!follower) return () => Promise.resolve();
  const ofMirror = revocation && 'mirror' in revocation ? followerOf(revocation.mirror) : undefined;
  const { rotations } = store as { rotations?: RotationStore };
  const releases = rotations ? [follower.rememberIn(rotations), ofMirror?.rememberIn(rotations)] : [];
  const ask = async () => {
    // A mirror answers without waiting for anything, so it is given what the store holds at once.
    await ofMirror?.learn();
    const { steps } = await follower.catchUp();
    await ofMirror?.learn(steps);
  };
  // The calls that need the ledger report its outages.
  const asking =
    revocation && new Periodic(ask, ASK_EVERY_MS, (error) => void (isOutage(error) || onError(error)));
  return async () => {
    await asking?.stop();
    for (const release of releases) release?.();
  };
}

/** A program may give a stand-in for a client or a mirror, which follows nothing. */
const followerOf = ({ trust }: { trust?: Trust }) => trust?.follower;
