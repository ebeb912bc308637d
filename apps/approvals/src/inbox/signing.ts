import { Injectable } from '@nestjs/common';
import type { ApprovalEvidence, ApprovalRequest, EntryDigests, InboxItem, Signatures } from '#approvals';
import { LedgerClient } from '#client';
import { Refusal } from '#hacp';
import { agentEntry, type LogEntry } from '#hcp';
import type { KeyState } from '#rules';
import { Outbox } from '../coop/index.js';
import { alreadyEnded, approve, noteEvidence, sign } from '../lifecycle/index.js';
import { Recorder, Requests } from '../requests/index.js';
import { itemOf } from './items.js';
import { requireSignedWith, storedForLater } from './signed-records.js';

/** The two calls with which a person approves a proposal. The service holds no key of theirs, and signs nothing. */
@Injectable()
export class Signing {
  constructor(
    private readonly requests: Requests,
    private readonly outbox: Outbox,
    private readonly recorder: Recorder,
    private readonly ledger: LedgerClient,
  ) {}

  async approve(person: string, id: string, seen: ApprovalRequest): Promise<ApprovalEvidence> {
    const request = await this.requests.change(id, person, (latest, now) => approve(latest, seen, now));
    const { session, content } = request;
    if (!content?.proposal?.approval) throw alreadyEnded(request);
    await this.outbox.flush(session);
    // Each is in the log by now, so the ledger answers it as a repeat, with its proof.
    const prove = async (entry: LogEntry) => ({ ...(await this.ledger.recordCoop(session, entry)), entry });
    const confirmation = await prove(agentEntry(content.message, new Date(content.proposal.confirmedAt)));
    const approval = await prove(content.proposal.approval.entry);
    const digests: EntryDigests = [confirmation.digest, approval.digest];
    await this.requests.change(id, person, (latest) => noteEvidence(latest, seen.refId, digests));
    return { session, confirmation, approval };
  }

  /** `key` signed the call, and stands in the ledger. */
  async sign(person: string, key: KeyState, id: string, records: Signatures): Promise<InboxItem> {
    for (const record of [records.decision, records.mandate]) await requireSignedWith(key, record);
    const signed = await this.requests.change(id, person, (latest, now) => sign(latest, records, now));
    const { request, refusal } = await this.recorder.record(signed).catch(storedForLater);
    if (request.state === 'APPROVED') return itemOf(request);
    throw (
      refusal ?? new Refusal('TERMS_CHANGED', 'the ledger refused what you signed: read the proposal again')
    );
  }
}
