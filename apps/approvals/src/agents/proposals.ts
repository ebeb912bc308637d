import { Inject, Injectable } from '@nestjs/common';
import { REQUEST_ID_PREFIXES, type ProposalRequest } from '#approvals';
import { digestOf, Refusal } from '#hacp';
import { deadlineOf, propose, randomName, type StoredRequest } from '../lifecycle/index.js';
import { People } from '../people/index.js';
import { DATABASE, type Database } from '../store/database.js';
import { requireStorable } from '../store/identity.js';
import { Extraction } from './extraction.js';
import { Intake, isOpen, type Sending } from './intake.js';
import { Quotas } from './quotas.js';

/** Takes an agent's proposals. */
@Injectable()
export class Proposals {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly intake: Intake,
    private readonly quotas: Quotas,
    private readonly extraction: Extraction,
    private readonly people: People,
  ) {}

  async propose(agent: string, body: ProposalRequest, idempotencyKey?: string): Promise<StoredRequest> {
    const person = body.principal.id;
    requireStorable(person, 'principal.id', 'MALFORMED_PROPOSAL');
    const bodyDigest = digestOf([agent, body]);
    const sending: Sending = {
      kind: 'proposal',
      agent,
      person,
      idempotencyKey,
      bodyDigest,
      repeatDigest: bodyDigest,
    };
    const shown = (await this.intake.earlier(sending, isOpen))
      ? undefined
      : await this.prepare(sending, body);

    const request = await this.intake.submit(sending, async (tx, latest) => {
      if (latest && isOpen(latest)) return latest;
      if (!shown) return undefined;
      await this.quotas.requireRoom(tx.db, sending, 'proposal');
      await this.quotas.countSend(tx.db, sending);
      const [id, session] = [randomName(REQUEST_ID_PREFIXES.proposal), randomName('proposal-')];
      return tx.insert(
        { id, type: 'proposal', agent, session, conversation: null, repeat_digest: bodyDigest },
        propose(shown, deadlineOf(tx.now, body.expiresInSeconds), tx.now),
      );
    });
    // What it seemed to repeat has ended in the meantime, so it is a new proposal after all.
    return request ?? this.propose(agent, body, idempotencyKey);
  }

  /** The slow part, which is done before any lock is taken. */
  private async prepare(sending: Sending, body: ProposalRequest) {
    const { principal, communication, rationale } = body;
    // The limits are judged again under the lock. This look spares the extractor a proposal that would be refused.
    await this.quotas.requireRoom(this.db, sending, 'proposal');
    await this.quotas.requireRate(this.db, sending);
    if (principal.organization !== (await this.people.organizationOf(principal.id)))
      throw new Refusal(
        'ORGANIZATION_MISMATCH',
        "principal.organization is not the one in the person's invite",
      );
    return { ...(await this.extraction.termsOf(sending.agent, body)), communication, rationale };
  }
}
