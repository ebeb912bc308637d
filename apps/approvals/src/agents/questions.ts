import { Inject, Injectable } from '@nestjs/common';
import { notFound } from '#api';
import { REQUEST_ID_PREFIXES, type QuestionRequest } from '#approvals';
import { digestOf, Refusal, sameJson } from '#hacp';
import { run } from '#sql';
import { Erasures } from '../coop/index.js';
import { ask, cancel, deadlineOf, randomName, readMessage, type StoredRequest } from '../lifecycle/index.js';
import { DATABASE, type Database } from '../store/database.js';
import { requireStorable } from '../store/identity.js';
import { Intake, type Sending } from './intake.js';
import { Quotas } from './quotas.js';

/** Takes an agent's HCP messages. */
@Injectable()
export class Questions {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly intake: Intake,
    private readonly quotas: Quotas,
    private readonly erasures: Erasures,
  ) {}

  async ask(agent: string, body: QuestionRequest, idempotencyKey?: string): Promise<StoredRequest> {
    const { person, message } = body;
    requireStorable(person, 'person', 'BAD_BODY');
    if (person === agent) throw new Refusal('BAD_BODY', 'person: an agent cannot ask itself');
    const parsed = readMessage(message);
    const conversation = digestOf([agent, person, body.session]);
    const repeatDigest = digestOf([conversation, parsed.refId]);
    const sending: Sending = {
      kind: 'question',
      agent,
      person,
      idempotencyKey,
      bodyDigest: digestOf(body),
      repeatDigest,
    };
    // Otherwise a question sent just after an erasure would join the erased session, and be erased with it.
    if (await latestSession(this.db, conversation)) await this.erasures.catchUp();

    return this.intake.submit(sending, async (tx, latest) => {
      if (parsed.kind === 'cancel') {
        if (!latest) throw notFound('a question with that refId in this session');
        return tx.apply(latest, cancel(latest, tx.now, message));
      }
      const type = parsed.kind === 'notification' ? 'notification' : 'question';
      const asking = ask(message, parsed, deadlineOf(tx.now, body.expiresInSeconds), tx.now);
      if (latest?.listed) {
        if (sameJson(latest.content?.message, message)) return latest;
        if (type !== 'notification' || latest.type !== type)
          throw new Refusal(
            'ID_CONFLICT',
            'this refId is open with other content: cancel it first, or use a new one',
          );
        await this.quotas.countSend(tx.db, sending);
        return tx.apply(latest, asking);
      }
      await this.quotas.requireRoom(tx.db, sending, type);
      await this.quotas.countSend(tx.db, sending);
      const session = await sessionFor(
        tx.db,
        conversation,
        type === 'question' && latest ? repeatDigest : undefined,
      );
      const id = randomName(REQUEST_ID_PREFIXES.question);
      return tx.insert({ id, type, agent, session, conversation, repeat_digest: repeatDigest }, asking);
    });
  }
}

async function latestSession(db: Database, conversation: string): Promise<string | undefined> {
  const query = 'select session from requests where conversation = $1 order by position desc limit 1';
  return (await run<{ session: string }>(db, query, conversation)).rows[0]?.session;
}

/** HCP asks a refId once in a session. So a question that reuses one starts a new Co-Op session, and the log stays valid. */
async function sessionFor(db: Database, conversation: string, reused?: string): Promise<string> {
  const session = await latestSession(db, conversation);
  const asked = `select 1 from requests where repeat_digest = $1 and session = $2 and type = 'question'
    order by position desc limit 1`;
  const isTaken = reused !== undefined && (await run(db, asked, reused, session ?? '')).rows.length > 0;
  return session === undefined || isTaken ? randomName('questions-') : session;
}
