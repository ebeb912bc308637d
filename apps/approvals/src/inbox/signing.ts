import { Injectable } from '@nestjs/common';
import { Unavailable } from '#api';
import type { ApprovalEvidence, ApprovalRequest, EntryDigests, InboxItem, Signatures } from '#approvals';
import { LedgerClient, LedgerError } from '#client';
import { verifySignature } from '#ed25519';
import { keyStandingFault, proofOf, Refusal } from '#hacp';
import { agentEntry, type LogEntry } from '#hcp';
import { checkSignature, contentOf, excessesOf, type KeyState } from '#rules';
import { Outbox } from '../coop/index.js';
import { alreadyEnded, approve, noteEvidence, sign } from '../lifecycle/index.js';
import { Recorder, Requests } from '../requests/index.js';
import { itemOf } from './items.js';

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
    for (const record of [records.decision, records.mandate]) {
      if (proofOf(record).verificationMethod !== key.verificationMethod)
        throw new Refusal(
          'SIGNER_NOT_AUTHORIZED',
          `sign the ${record.type} with the key that signs the call`,
        );
      await checkSignature(record, key, verifySignature);
      const fault = keyStandingFault(record, key) ?? excessesOf(contentOf(record))[0]?.refusal;
      if (fault) throw fault;
    }
    const signed = await this.requests.change(id, person, (latest, now) => sign(latest, records, now));
    const { request, refusal } = await this.recorder.record(signed).catch((error: unknown) => {
      if (!(error instanceof LedgerError)) throw error;
      const why = 'what you signed is stored, and will be recorded as soon as the ledger can take it';
      throw new Unavailable('LEDGER_UNREACHABLE', why);
    });
    if (request.state === 'APPROVED') return itemOf(request);
    throw (
      refusal ?? new Refusal('TERMS_CHANGED', 'the ledger refused what you signed: read the proposal again')
    );
  }
}
