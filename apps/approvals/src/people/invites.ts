import { Inject, Injectable } from '@nestjs/common';
import { inviteLink, type Invite, type InvitedPerson, type InviteRequest } from '#approvals';
import { Refusal } from '#hacp';
import type { KeyState } from '#rules';
import type { Caller } from '#service';
import { Addresses } from '#service';
import { DATABASE, type Database } from '../store/database.js';
import { requireStorable } from '../store/identity.js';
import { InviteStore, isEnrolled } from './invite-store.js';
import { People } from './people.js';
import { Registrars, requireMayChange } from './registrars.js';
import { hashOf } from './tables.js';

const HOUR_MS = 3_600_000;
const LIFETIME_MS = { operator: 72 * HOUR_MS, person: HOUR_MS / 6 };
const OWN_PER_HOUR = 5;

/** One answer for each cause, so that a guess at a secret learns nothing. */
export const invalidInvite = (): Refusal =>
  new Refusal('INVITE_INVALID', 'this invite is unknown, used, replaced or expired: ask for a new one');

/** Issues the one-time links with which devices enrol. */
@Injectable()
export class Invites {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly store: InviteStore,
    private readonly people: People,
    private readonly registrars: Registrars,
    private readonly addresses: Addresses,
  ) {}

  /** It replaces the operator's earlier link, which is how one that went astray is ended. */
  async byOperator(caller: Caller, { person, ...profile }: InviteRequest): Promise<Invite> {
    this.registrars.requireReach(caller, person);
    requireStorable(person, 'person', 'BAD_BODY');
    const keys = await this.people.keysOf(person);
    requireMayChange(caller, await this.people.profileOf(person), profile, keys.length > 0);
    await this.forgetEnded(person, keys);
    const expiresAt = Date.now() + LIFETIME_MS.operator;
    const secret = await this.db.transaction().execute(async (tx) => {
      // This locks the person's row, so of two invites at once the later one finds the earlier.
      await this.people.update(tx, person, profile);
      // An enrolment that an outage left half-way could otherwise still take the person's first key.
      await this.store.withdraw(tx, person, keys.length === 0 ? 'all' : 'unspent');
      return this.store.add(person, 'operator', expiresAt, tx);
    });
    return this.linkOf(secret, expiresAt);
  }

  /** For another device of the person's own. */
  async byPerson(person: string): Promise<Invite> {
    await this.forgetEnded(person, await this.people.keysOf(person));
    const expiresAt = Date.now() + LIFETIME_MS.person;
    // Counting after the insert keeps the limit without a lock, whichever replicas the calls reach.
    const secret = await this.store.add(person, 'person', expiresAt);
    const recent = (await this.store.of(person)).filter(
      ({ issuer, createdAt }) => issuer === 'person' && createdAt > Date.now() - HOUR_MS,
    );
    if (recent.length <= OWN_PER_HOUR) return this.linkOf(secret, expiresAt);
    await this.store.delete([hashOf(secret)]);
    throw new Refusal('RATE_LIMITED', `you can invite ${OWN_PER_HOUR} devices in an hour: try again later`);
  }

  async check(secret: string): Promise<InvitedPerson> {
    const invite = await this.store.find(secret);
    if (!invite || invite.device || invite.expiresAt <= Date.now()) throw invalidInvite();
    return { person: invite.person, organization: await this.people.organizationOf(invite.person) };
  }

  /** An enrolled device's invite stays, for its label. So do the last hour's, which the limit counts. */
  private async forgetEnded(person: string, keys: readonly KeyState[]): Promise<void> {
    const now = Date.now();
    const ended = (await this.store.of(person)).filter(
      (each) => each.expiresAt <= now && each.createdAt <= now - HOUR_MS && !isEnrolled(each, keys),
    );
    await this.store.delete(ended.map(({ hash }) => hash));
  }

  private linkOf(secret: string, expiresAt: number): Invite {
    return {
      url: inviteLink(this.addresses.publicUrl, secret),
      expiresAt: new Date(expiresAt).toISOString(),
    };
  }
}
