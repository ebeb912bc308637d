import { Inject, Injectable } from '@nestjs/common';
import type { Me } from '#api';
import type { InviteRequest } from '#approvals';
import { quote, Refusal } from '#hacp';
import { isOverlongId, isUnderParties, LIMITS } from '#rules';
import type { Caller } from '#service';
import { OWN_TOKEN } from '../ledger.js';
import type { Profile } from './people.js';

type Token = { roles: readonly string[]; parties?: readonly string[] };

const isAdmin = ({ roles }: Token): boolean => roles.includes('admin');
const reaches = (token: Token, id: string): boolean =>
  isAdmin(token) || isUnderParties(id, token.parties ?? []);
const forbidden = (why: string): Refusal => new Refusal('FORBIDDEN', why);

/** Decides whose devices a token may manage. */
@Injectable()
export class Registrars {
  constructor(@Inject(OWN_TOKEN) private readonly own: Me) {}

  requireReach(caller: Caller, person: string): void {
    // An agent that could invite could enrol a key of its own, and answer for the person.
    if (caller.roles.includes('agent'))
      throw forbidden("a token with the role agent can never manage people's devices");
    requireShort('person', person);
    if (!reaches(caller, person)) throw forbidden(`${quote(person)} is not under this token's parties`);
    if (!reaches(this.own, person))
      throw forbidden(`${quote(person)} is not under the parties of the approvals service's own token`);
  }
}

/**
 * An organization can see, use and revoke whatever its people sign. So a registrar can name only one that it reaches,
 * and only until the person has a key. From then on it can add an e-mail address, but not redirect one.
 */
export function requireMayChange(
  caller: Caller,
  before: Profile,
  after: Omit<InviteRequest, 'person'>,
  hasKey: boolean,
): void {
  requireShort('organization', after.organization ?? '');
  if (isAdmin(caller)) return;
  const changes = (name: keyof Profile) =>
    after[name] !== undefined && after[name] !== (before[name] ?? null);
  if (changes('organization')) {
    const outside = [after.organization, before.organization].find((id) => id && !reaches(caller, id));
    if (outside) throw forbidden(`the organization ${quote(outside)} is not under this token's parties`);
    if (hasKey) throw forbidden('only an admin can change the organization of a person who has a key');
  }
  if (hasKey && before.email !== undefined && changes('email'))
    throw forbidden('only an admin can change the e-mail address of a person who has a key');
}

export function requireShort(member: string, id: string): void {
  if (isOverlongId(id))
    throw new Refusal('TOO_LARGE', `${member}: over the limit of ${LIMITS.idBytes} bytes for an id`);
}
