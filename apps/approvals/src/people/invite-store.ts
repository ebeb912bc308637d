import { randomBytes } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import type { VouchedKey } from '#rules';
import { DATABASE, type Database } from '../store/database.js';
import { hashOf, type PeopleTables } from './tables.js';

type Row = PeopleTables['invites'];
export type Issuer = Row['issuer'];

export interface Device {
  key: VouchedKey;
  label: string;
  createdAt: string;
}

export interface StoredInvite {
  hash: string;
  person: string;
  issuer: Issuer;
  createdAt: number;
  expiresAt: number;
  /** The device that has spent it. */
  device?: Device;
}

export type SpentInvite = StoredInvite & { device: Device };

@Injectable()
export class InviteStore {
  constructor(@Inject(DATABASE) private readonly db: Database) {}

  /** Gives the secret, which is not kept. It has 256 random bits, so a fast hash is enough. */
  async add(person: string, issuer: Issuer, expiresAt: number, tx = this.db): Promise<string> {
    const secret = randomBytes(32).toString('base64url');
    await tx
      .insertInto('invites')
      .values({
        secret_hash: hashOf(secret),
        person_hash: hashOf(person),
        person: JSON.stringify(person),
        issuer,
        created_at: Date.now(),
        expires_at: expiresAt,
      })
      .execute();
    return secret;
  }

  async find(secret: string): Promise<StoredInvite | undefined> {
    const row = await this.db
      .selectFrom('invites')
      .selectAll()
      .where('secret_hash', '=', hashOf(secret))
      .executeTakeFirst();
    return row && inviteOf(row);
  }

  /** Those that end last come first. */
  async of(person: string): Promise<StoredInvite[]> {
    const rows = await this.db
      .selectFrom('invites')
      .selectAll()
      .where('person_hash', '=', hashOf(person))
      .orderBy('expires_at', 'desc')
      .execute();
    return rows.map(inviteOf);
  }

  /** A compare-and-set: of devices that try at once, on any replicas, one spends it. `find` then tells which. */
  async spend({ hash }: StoredInvite, device: Device, waitsUntil: number): Promise<void> {
    await this.db
      .updateTable('invites')
      .set({ device: JSON.stringify(device), expires_at: waitsUntil })
      .where('secret_hash', '=', hash)
      .where('device', 'is', null)
      .where('expires_at', '>', Date.now())
      .execute();
  }

  /** Undoes `spend`. */
  async giveBack({ hash, device }: SpentInvite, expiresAt: number): Promise<void> {
    await this.db
      .updateTable('invites')
      .set({ device: null, expires_at: expiresAt })
      .where('secret_hash', '=', hash)
      .where('device', '=', JSON.stringify(device))
      .execute();
  }

  async expire(invites: readonly StoredInvite[]): Promise<void> {
    for (const { hash } of invites)
      await this.db.updateTable('invites').set({ expires_at: 0 }).where('secret_hash', '=', hash).execute();
  }

  async delete(hashes: readonly string[]): Promise<void> {
    for (const hash of hashes) await this.db.deleteFrom('invites').where('secret_hash', '=', hash).execute();
  }

  /** Deletes the person's invites from an operator: the unspent ones, or all. */
  async withdraw(tx: Database, person: string, which: 'unspent' | 'all'): Promise<void> {
    await tx
      .deleteFrom('invites')
      .where('person_hash', '=', hashOf(person))
      .where('issuer', '=', 'operator')
      .$if(which === 'unspent', (query) => query.where('device', 'is', null))
      .execute();
  }
}

const inviteOf = (row: Row): StoredInvite => ({
  hash: row.secret_hash,
  person: JSON.parse(row.person) as string,
  issuer: row.issuer,
  createdAt: row.created_at,
  expiresAt: row.expires_at,
  device: row.device === null ? undefined : (JSON.parse(row.device) as Device),
});

export const isSameKey = (a: VouchedKey, b: VouchedKey): boolean =>
  a.verificationMethod === b.verificationMethod && a.publicKeyJwk.x === b.publicKeyJwk.x;

/** Whether the ledger has the key that spent an invite. */
export const isEnrolled = ({ device }: StoredInvite, keys: readonly VouchedKey[]): boolean =>
  device !== undefined && keys.some((key) => isSameKey(key, device.key));

/** Of a person's invites, those whose devices can still be admitted. */
export const waitingAmong = (invites: readonly StoredInvite[], keys: readonly VouchedKey[]): SpentInvite[] =>
  invites.filter(
    (each): each is SpentInvite => !!each.device && each.expiresAt > Date.now() && !isEnrolled(each, keys),
  );
