import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import { LedgerClient, LedgerError } from '#client';
import { digestOf } from '#hacp';
import { unique } from '#rules';
import { coalesce } from '#scheduling';
import { LOGGER } from '#service';
import { run, selectIn, slices } from '#sql';
import { Jobs } from '../jobs.js';
import { isRefusedByLedger } from '../ledger.js';
import { Requests } from '../requests/index.js';
import { DATABASE, type Database } from '../store/database.js';
import { Erasures } from './erasures.js';

const RETRY_MS = 1000;
/** A refusal may come from something that an operator can mend, such as a proxy's size limit. */
const RETRY_REFUSED_MS = 10 * 60_000;
/** Half of the Co-Op requests that a ledger takes at once, which leaves room for a second replica or another writer. */
const SESSIONS_AT_ONCE = 8;
const ROWS_PER_ROUND = 256;
const ENTRIES_PER_TURN = 16;

/**
 * Sends each log entry to the ledger until it is acknowledged. A session's next entry is sent only after that, and the
 * ledger ignores a repeat, so the order holds with no lease, however many replicas send at once.
 */
@Injectable()
export class Outbox {
  /** Sessions that finish together share one commit. */
  private readonly remove = coalesce(async (lists: string[][]) => {
    await selectIn(this.db, (ids) => `delete from outbox where id in ${ids}`, lists.flat());
    return lists;
  });

  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly ledger: LedgerClient,
    private readonly erasures: Erasures,
    @Inject(LOGGER) private readonly logger: Logger,
    requests: Requests,
    jobs: Jobs,
  ) {
    const wake = jobs.every('outbox', RETRY_MS, (signal) => this.sendDue(signal));
    requests.on('committed', ({ hasLogged }) => hasLogged && wake());
  }

  /** Sends all that a session has waiting. Throws if the ledger cannot take it now. */
  async flush(session: string): Promise<void> {
    while (await this.sendSome(session));
  }

  private async sendDue(signal: AbortSignal): Promise<boolean> {
    const due = 'select session from outbox where due_at <= $1 order by due_at limit $2';
    const { rows } = await run<{ session: string }>(this.db, due, Date.now(), ROWS_PER_ROUND);
    let hasMore = rows.length === ROWS_PER_ROUND;
    for (const sessions of slices(unique(rows.map(({ session }) => session)), SESSIONS_AT_ONCE)) {
      const turns = await Promise.allSettled(sessions.map((session) => this.takeTurn(session, signal)));
      for (const turn of turns) {
        if (turn.status === 'rejected') throw turn.reason;
        hasMore ||= turn.value;
      }
    }
    return hasMore;
  }

  /** A session that fails goes to the back of the queue, so that it holds up no other. */
  private async takeTurn(session: string, signal: AbortSignal): Promise<boolean> {
    try {
      return await this.sendSome(session, signal);
    } catch (error) {
      const later = 'update outbox set due_at = $1 where session = $2 and due_at <= $3';
      await run(this.db, later, Date.now() + RETRY_MS, session, Date.now());
      throw error;
    }
  }

  /** Gives true if the session may have more. */
  private async sendSome(session: string, signal?: AbortSignal): Promise<boolean> {
    const { rows } = await run<{ id: string; entry: string }>(
      this.db,
      'select id, entry from outbox where session = $1 and (refusal is null or due_at <= $2) order by position limit $3',
      ...[session, Date.now(), ENTRIES_PER_TURN],
    );
    const sent: string[] = [];
    try {
      for (const { id, entry } of rows) {
        signal?.throwIfAborted();
        const refusal = await this.send(session, entry);
        if (refusal === 'SESSION_ERASED') {
          await this.erasures.erase(digestOf(session));
          return false;
        }
        if (refusal) await this.setAside(id, session, refusal);
        else sent.push(id);
      }
    } finally {
      // A crash before this leaves the entries to be sent again.
      if (sent.length > 0) await this.remove('', sent);
    }
    return rows.length === ENTRIES_PER_TURN;
  }

  /** Gives the ledger's code if it refuses the entry. */
  private async send(session: string, entry: string): Promise<string | undefined> {
    try {
      const [line] = await this.ledger.recordLines([entry], { session });
      if (line?.retry) throw new LedgerError(503, line.code ?? 'FAILED', line.detail ?? '');
      return line?.result === 'rejected' ? (line.code ?? 'FAILED') : undefined;
    } catch (error) {
      if (isRefusedByLedger(error)) return error.code;
      throw error;
    }
  }

  private async setAside(id: string, session: string, refusal: string): Promise<void> {
    this.logger.error(
      { session, code: refusal },
      'the ledger refused a log entry, which is kept and tried again',
    );
    const due_at = Date.now() + RETRY_REFUSED_MS;
    await this.db.updateTable('outbox').set({ refusal, due_at }).where('id', '=', id).execute();
  }
}
