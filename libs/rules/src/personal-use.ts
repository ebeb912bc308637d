import { isOrganizationOf, proofOf, quote, Refusal, signerOf, type SignedRecord } from '#hacp';
import { revokersOf } from './authority.js';
import { walkChain, type Link } from './chain.js';

// An organization has three powers over its people's Decisions beyond attesting them: it issues root Mandates, revokes
// and supersedes. A personal key has none. Whether a record uses one depends on the Decision, so a personal key's record
// is logged only after the Decision. No log then holds such a use, and status, the feed and mirrors need not look for one.

type Find = (id: string) => Link | undefined;

/** The Decisions and Mandates whose chains tell whether a record is made as an organization. */
export function objectsActedOn(record: SignedRecord): string[] {
  if (record.type === 'decision') return record.supersedes ?? [];
  if (record.type === 'revocation') return [record.objectRef];
  return record.type === 'mandate' && record.parentMandateRef === undefined ? [record.decisionRef] : [];
}

/**
 * Why a personal key may not sign a record: it acts as an organization (`SIGNER_NOT_AUTHORIZED`), or `find` lacks what
 * would show that it does not (`CHAIN_NOT_RECORDED`). Nothing can show that for an `erased` chain, which has ended anyway.
 */
export function personalUseFault(
  record: SignedRecord,
  find: Find,
  erased?: ReadonlySet<string>,
): Refusal | undefined {
  const [signer, key] = [signerOf(record), quote(proofOf(record).verificationMethod)];
  let unknown: string | undefined;
  for (const id of objectsActedOn(record)) {
    if (erased?.has(id) && !find(id)) continue;
    const chain = walkChain(id, find);
    const decisions = chain.decisions.map((decision) => ({ ...decision, organization: undefined }));
    if (record.type === 'revocation' && revokersOf(id, { ...chain, decisions }).includes(signer)) continue;
    const other = chain.decisions.find(({ principal, organization }) =>
      isOrganizationOf(signer, { id: principal, organization }),
    );
    if (chain.missing.length > 0) unknown ??= id;
    else if (other)
      return new Refusal(
        'SIGNER_NOT_AUTHORIZED',
        `the key ${key} is personal, so it cannot act as the organization of another's Decision`,
      );
  }
  if (unknown === undefined) return undefined;
  return new Refusal(
    'CHAIN_NOT_RECORDED',
    `the key ${key} is personal, so this ${record.type} must come after ${quote(unknown)} and the chain above it: record those, and send it again`,
  );
}
