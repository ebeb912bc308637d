import { randomBytes } from 'node:crypto';
import { Inject, Injectable, type OnModuleInit } from '@nestjs/common';
import { Refusal } from '#hacp';
import type { LogEntry } from '#hcp';
import { sessionErased } from '#kinds';
import { idOf, unique } from '#rules';
import { hasRole, type Caller } from '#service';
import { selectIn, slices } from '#sql';
import { scrub, type State, type StateTables } from '#storage';
import { StateCipher } from '../../config/kms/index.js';
import { STATE } from '../../config/state.js';
import { Ledger, type LogView, type StoredEvent } from '../../core/index.js';
import { SessionCipher } from './cipher.js';

type Owner = Pick<Caller, 'tokenId' | 'parties'>;

export interface CoopBody {
  record: { session: string; entry: LogEntry };
  submitter: string;
  salt: string;
}

/** Co-Op sessions' keys and owners, by the digest of the session's id. No key is cached, so an erasure holds on every replica at once. */
@Injectable()
export class Sessions implements OnModuleInit {
  constructor(
    @Inject(STATE) private readonly state: State,
    private readonly ledger: Ledger,
    private readonly stored: StateCipher,
  ) {}

  /** The log is the record of what is erased. A state restored from a backup may have the keys again. */
  async onModuleInit(): Promise<void> {
    const snapshot = await this.ledger.readSigned(0);
    for (const indexes of slices(await snapshot.facts.erasures(), 256)) {
      await this.destroyKeys((await snapshot.events(indexes)).map(({ entry }) => idOf(entry)));
    }
  }

  /** The key for writing to a session. A new session becomes the caller's. */
  async openForWriting(session: string, caller: Caller): Promise<SessionCipher> {
    let [row] = await this.rows([session]);
    if (!row) {
      // The key is durable before anything is encrypted under it.
      const owner = JSON.stringify({ tokenId: caller.tokenId, parties: caller.parties });
      await this.state
        .insertInto('coop_sessions')
        .values(this.stored.wrapSession({ session, secret: randomBytes(32), owner }))
        .onConflict((c) => c.doNothing())
        .execute();
      [row] = await this.rows([session]);
    }
    if (!row || !(hasRole(caller, 'admin') || owns(caller, row.owner)))
      throw new Refusal('FORBIDDEN', "the session is another party's");
    if (!row.secret) throw sessionErased();
    return new SessionCipher(row.secret);
  }

  /** The bodies of those Co-Op events that are not erased and that the caller may read, by index. */
  async decrypt(
    snapshot: LogView,
    events: readonly StoredEvent[],
    caller: Caller,
  ): Promise<Map<number, CoopBody & { cipher: SessionCipher }>> {
    const sessions = unique(events.flatMap(({ header }) => header.coop?.session ?? []));
    const erased = await snapshot.facts.erasedSessions(sessions);
    const ciphers = new Map<string | undefined, SessionCipher>();
    for (const { session, secret, owner } of await this.rows(sessions)) {
      const mayRead = owns(caller, owner) || (hasRole(caller, 'disclose') && !caller.parties);
      if (secret && mayRead && !erased.has(session)) ciphers.set(session, new SessionCipher(secret));
    }
    return new Map(
      events.flatMap(({ header, ciphertext, leaf, entry }) => {
        const cipher = ciphers.get(header.coop?.session);
        const body = ciphertext && cipher?.decrypt(ciphertext, leaf.digest);
        return body && cipher ? [[entry.index, { ...(JSON.parse(body) as CoopBody), cipher }] as const] : [];
      }),
    );
  }

  /** Those of these sessions that are the caller's, erased or not. */
  async ownedBy(sessions: string[], caller: Caller): Promise<string[]> {
    return (await this.rows(sessions))
      .filter(({ owner }) => owns(caller, owner))
      .map(({ session }) => session);
  }

  async exists(session: string): Promise<boolean> {
    return (await this.rows([session])).length > 0;
  }

  async destroyKeys(sessions: string[]): Promise<void> {
    await this.state
      .updateTable('coop_sessions')
      .set({ secret: null })
      .where('session', 'in', this.stored.sessionRowNames(sessions))
      .where('secret', 'is not', null)
      .execute();
    await scrub(this.state);
  }

  private async rows(sessions: string[]) {
    const text = (list: string) =>
      `select session, secret, owner from coop_sessions where session in ${list}`;
    const names = this.stored.sessionRowNames(sessions);
    const rows = await selectIn<StateTables['coop_sessions']>(this.state, text, names);
    return rows.map((row) => this.stored.unwrapSession(row));
  }
}

/** A session is its first submitter's, and that of any token that shares a party with that one. */
function owns(caller: Caller, ownerJson: string): boolean {
  const { tokenId, parties = [] } = JSON.parse(ownerJson) as Owner;
  return caller.tokenId === tokenId || parties.some((party) => caller.parties?.includes(party));
}
