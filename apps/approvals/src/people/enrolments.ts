import { Injectable } from '@nestjs/common';
import type { Admission, Devices, Enrolment, EnrolmentRequest } from '#approvals';
import { LedgerClient, LedgerError } from '#client';
import { verifySignature } from '#ed25519';
import { keyUseFault, publicKeyOf, quote, Refusal } from '#hacp';
import { isVouchedBy, type KeyState, type VouchedKey } from '#rules';
import type { SignedCall } from '../access/index.js';
import { InviteStore, isSameKey, waitingAmong, type SpentInvite } from './invite-store.js';
import { invalidInvite } from './invites.js';
import { People } from './people.js';
import { requireShort } from './registrars.js';

const WAITS_MS = 24 * 3_600_000;
/** For each issuer apart, so that whoever has stolen a phone cannot crowd out the operator's invite. */
const MAX_WAITING = 5;

/** Takes a device from its invite to a key in the ledger. */
@Injectable()
export class Enrolments {
  constructor(
    private readonly store: InviteStore,
    private readonly people: People,
    private readonly ledger: LedgerClient,
  ) {}

  /** The caller has shown that it holds the key. */
  async enrol({ invite: secret, key, label }: EnrolmentRequest): Promise<Enrolment> {
    const before = await this.store.find(secret);
    if (!before || (before.device ? !isSameKey(before.device.key, key) : before.expiresAt <= Date.now()))
      throw invalidInvite();
    const keys = await this.people.keysOf(before.person);
    requireFit(key, before.person, keys);

    // A crash or an outage after this leaves the invite with this key, which can call again and go on from here.
    const device = { key, label, createdAt: new Date().toISOString() };
    if (!before.device) await this.store.spend(before, device, Date.now() + WAITS_MS);
    const invite = await this.store.find(secret);
    if (!invite?.device || !isSameKey(invite.device.key, key)) throw invalidInvite();

    if (keys.some((each) => isSameKey(each, key))) return { state: 'ENROLLED' };
    if (invite.expiresAt <= Date.now())
      throw new Refusal('INVITE_INVALID', 'this device was not admitted in time: ask for a new invite');
    if (keys.length === 0 && (await this.registerFirst(invite as SpentInvite, before.expiresAt)))
      return { state: 'ENROLLED' };
    const waiting = waitingAmong(await this.store.of(invite.person), keys);
    await this.store.expire(waiting.filter(({ issuer }) => issuer === invite.issuer).slice(MAX_WAITING));
    return { state: 'WAITING' };
  }

  async devicesOf(person: string): Promise<Devices> {
    const [keys, invites] = await Promise.all([this.people.keysOf(person), this.store.of(person)]);
    const labelOf = (key: KeyState) =>
      invites.find(({ device }) => device && isSameKey(device.key, key))?.device?.label;
    // One key may have spent several invites, and must still be found once by its pairing code.
    const waiting = waitingAmong(invites, keys)
      .map(({ device }) => device)
      .filter(({ key }, i, all) => all.findIndex((each) => isSameKey(each.key, key)) === i);
    return { keys: keys.map((key) => ({ key, label: labelOf(key) })), waiting };
  }

  /** Registers the waiting key for which the calling device vouches. A repeat changes nothing. */
  async admit(
    { person, key: own }: SignedCall,
    { verificationMethod, voucher }: Admission,
  ): Promise<Devices> {
    const devices = await this.devicesOf(person);
    const named = [...devices.keys, ...devices.waiting].filter(
      ({ key }) => key.verificationMethod === verificationMethod,
    );
    if (named.length === 0)
      throw new Refusal('NOT_FOUND', `no device of yours waits with the key ${quote(verificationMethod)}`);
    // A device chooses its key's id, so two may share one. The voucher covers the key itself.
    for (const each of named) {
      if (!(await isVouchedBy(each.key, voucher, publicKeyOf(own), verifySignature))) continue;
      if ('createdAt' in each) await this.ledger.registerPersonalKey({ ...each.key, voucher });
      return this.devicesOf(person);
    }
    throw new Refusal('SIGNATURE_INVALID', "the voucher is not this device's signature over that key");
  }

  /** False if another key has just become the person's first. */
  private async registerFirst(invite: SpentInvite, unspentUntil: number): Promise<boolean> {
    try {
      await this.ledger.registerPersonalKey(invite.device.key);
      return true;
    } catch (error) {
      if (!(error instanceof LedgerError) || error.isTransient) throw error;
      if (error.code === 'KEY_NEEDS_VOUCHER') return false;
      // The ledger will not take this key, so the person may try the link again with another.
      if (KEY_FAULTS.includes(error.code)) await this.store.giveBack(invite, unspentUntil);
      throw error;
    }
  }
}

const KEY_FAULTS: string[] = ['KEY_CONFLICT', 'MALFORMED_KEY', 'WEAK_KEY'];

/** Checked before the invite is spent, so that a mistake does not cost it. */
function requireFit(key: VouchedKey, person: string, keys: readonly KeyState[]): void {
  const { verificationMethod: id, controller } = key;
  if (controller !== person)
    throw new Refusal(
      'FORBIDDEN',
      `this invite is for ${quote(person)}, and the key is for ${quote(controller)}`,
    );
  requireShort('key.verificationMethod', id);
  const known = keys.find(({ verificationMethod }) => verificationMethod === id);
  if (known && !isSameKey(known, key))
    throw new Refusal('KEY_CONFLICT', `another key has the id ${quote(id)}`);
  // The ledger would refuse any other id, but for a waiting key only once the person tries to admit it.
  if (!known && !(id.startsWith(person) && /^#[^#]+$/.test(id.slice(person.length))))
    throw new Refusal('MALFORMED_KEY', `the key's id must be ${quote(`${person}#`)} and a name`);
  const fault = known && keyUseFault(known, { to: 'rely', signedAt: Date.now() });
  if (fault) throw fault;
}
