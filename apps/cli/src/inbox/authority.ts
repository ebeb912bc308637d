import type { Authority } from '#approvals';
import { verifySignature } from '#ed25519';
import {
  delegationFaults,
  hasValidProof,
  proofOf,
  publicKeyOf,
  Refusal,
  type Decision,
  type Mandate,
} from '#hacp';
import type { Page } from '#api';
import type { KeyState } from '#rules';
import { pagesOf, type Person } from './person.js';

/**
 * How far a record's signature could be checked. `OTHER_DEVICE` rests on the service's list of the person's keys, and
 * `UNCHECKED` is for a key that is not on it, such as an agent's. `FALSE` is a record that cannot be what it claims.
 */
export type Check = 'THIS_KEY' | 'OTHER_DEVICE' | 'UNCHECKED' | 'FALSE';

export interface CheckedAuthority extends Authority {
  check: Check;
  mandates: (Authority['mandates'][number] & { check: Check })[];
}

/** The person's Decisions and who holds them, checked as far as is possible without the ledger. */
export async function authorityOf(
  person: Person,
  { decision: id, ...paging }: Parameters<typeof pagesOf>[1] & { decision?: string } = {},
): Promise<Page<CheckedAuthority>> {
  const { inbox, identity } = person;
  const { items, next } = await pagesOf((cursor) => inbox.authority({ cursor, decision: id }), paging);
  const others = (await inbox.devices()).keys.map(({ key }) => key);
  const signatureOf = (record: Decision | Mandate) => checkSignature(record, identity, others);

  const checked = items.map(async (authority): Promise<CheckedAuthority> => {
    const { decision } = authority;
    const isTheirs = [decision.principal.id, decision.principal.organization].includes(identity.controller);
    const byId = new Map(authority.mandates.map(({ mandate }) => [mandate.id, mandate]));
    const mandates = authority.mandates.map(async ({ mandate, ...more }) => {
      const above = mandate.parentMandateRef === undefined ? decision : byId.get(mandate.parentMandateRef);
      const fits = above ? delegationFaults(mandate, above, 'domain').length === 0 : authority.moreMandates;
      const check = fits && mandate.decisionRef === decision.id ? await signatureOf(mandate) : 'FALSE';
      return { mandate, ...more, check };
    });
    return {
      ...authority,
      check: isTheirs ? await signatureOf(decision) : 'FALSE',
      mandates: await Promise.all(mandates),
    };
  });
  return { items: await Promise.all(checked), next };
}

export const holdsFalseRecord = (authority: CheckedAuthority): boolean =>
  [authority, ...authority.mandates].some(({ check }) => check === 'FALSE');

/** Revokes a Decision or a Mandate, and says so in words. */
export async function revoke({ inbox, isPinned }: Person, id: string, reason: string) {
  const logged = await inbox.revoke(id, reason);
  if (logged.standing !== 'effective') {
    const why = logged.standing === 'void' ? 'you may not revoke it' : 'it is not recorded. Is the id right?';
    throw new Refusal('NOT_AUTHORIZED_TO_REVOKE', `the revocation of ${id} is NOT effective: ${why}`);
  }
  const proof = isPinned ? ', as the ledger has proved' : ', the service says. With --key that is proved';
  return { logged, words: `Revoked ${id}. The revocation is entry ${logged.index}${proof}.` };
}

async function checkSignature(record: Decision | Mandate, own: KeyState, others: KeyState[]): Promise<Check> {
  const key = [own, ...others].find((each) => each.verificationMethod === proofOf(record).verificationMethod);
  if (!key) return 'UNCHECKED';
  if (!(await hasValidProof(record, publicKeyOf(key), verifySignature))) return 'FALSE';
  return key === own ? 'THIS_KEY' : 'OTHER_DEVICE';
}
