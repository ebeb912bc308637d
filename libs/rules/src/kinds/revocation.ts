import type { Revocation } from '#hacp';
import { standingOf } from '../authority.js';
import { walkChain } from '../chain.js';
import type { KindDefinition } from './definition.js';
import { signedKind, signingKeyOf } from './signed.js';

/** Logged whoever issued it, since the chain that gives its issuer the authority may arrive later. */
export const revocationKind: KindDefinition<Revocation> = {
  ...signedKind('revocation'),
  limited: ({ objectRef, effectiveAt, createdAt }) => ({
    names: { objectRef },
    times: { effectiveAt, createdAt },
  }),
  needs: (record) => ({ keys: [signingKeyOf(record)], chains: [record.objectRef] }),
  standing: (record, log) =>
    standingOf(
      record,
      walkChain(record.objectRef, (id) => log.links.get(id)),
    ),
  indexed: () => ({}),
  cutoff: ({ id, objectRef, issuer, effectiveAt, createdAt }) => ({
    cause: 'revocation',
    id,
    objectRef,
    issuer,
    effectiveAt,
    createdAt,
  }),
  chainRef: (record) => record.objectRef,
  claimedTime: (record) => record.createdAt,
};
