import { Inject, Injectable } from '@nestjs/common';
import { everyItem, LedgerClient } from '#client';
import type { KeyState } from '#rules';
import { DATABASE, type Database } from '../store/database.js';
import { hashOf } from './tables.js';

export interface Profile {
  organization?: string;
  email?: string;
}

/** What is known of a person: what invites have said, and the keys that the ledger has. */
@Injectable()
export class People {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly ledger: LedgerClient,
  ) {}

  /** The organization that a proposal to this person must name. Someone who was never invited has none. */
  async organizationOf(person: string): Promise<string | undefined> {
    return (await this.profileOf(person)).organization;
  }

  async profileOf(person: string): Promise<Profile> {
    const { organization, email } =
      (await this.db
        .selectFrom('people')
        .selectAll()
        .where('person_hash', '=', hashOf(person))
        .executeTakeFirst()) ?? {};
    return {
      organization: organization ? (JSON.parse(organization) as string) : undefined,
      email: email ?? undefined,
    };
  }

  /** A member that is left out stays as it is, and `null` removes it. */
  async update(
    tx: Database,
    person: string,
    { organization, email }: Partial<Record<keyof Profile, string | null>>,
  ): Promise<void> {
    const row = {
      person_hash: hashOf(person),
      organization: organization && JSON.stringify(organization),
      email,
    };
    await tx
      .insertInto('people')
      .values(row)
      .onConflict((conflict) => conflict.column('person_hash').doUpdateSet(row))
      .execute();
  }

  /** Every key that the person has ever had, retired and compromised ones too. */
  async keysOf(person: string): Promise<KeyState[]> {
    const keys: KeyState[] = [];
    for await (const key of everyItem((page) => this.ledger.keys({ ...page, controller: person })))
      keys.push(key);
    return keys;
  }
}
