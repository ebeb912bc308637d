import { Injectable } from '@nestjs/common';
import type { Kept } from '#api';
import { quote } from '#hacp';
import { confirmedTermsOf, unique, type DecisionLink } from '#rules';
import { yieldToRequests } from '#scheduling';
import type { Caller } from '#service';
import { slices } from '#sql';
import { filtersOf, type Snapshot } from '../../../core/index.js';
import { Sessions } from '../../coop/index.js';
import { Findings } from '../../findings/index.js';
import { holdTargetsOf, principalTarget, underHold, type HoldsInForce } from '../holds/holds-in-force.js';

const LEDGER_ITSELF: Caller = { tokenId: '', roles: ['disclose'] };

/** A Co-Op entry may be half a megabyte, and a Decision may cite a thousand. */
const ENTRIES_AT_ONCE = 16;

type LoggedDecision = DecisionLink & { index: number };

/** A Co-Op session, and the Decisions that have a claim on it. */
export interface CitedSession {
  digest: string;
  id: string;
  /** The principals and organizations that its confirmations name. */
  parties: string[];
  /** The Decisions that cite it and are not erased. */
  citing: LoggedDecision[];
  /** Those of them whose proposal it is. Anyone can cite an entry, since the digests of leaves are public. */
  own: LoggedDecision[];
}

/** Works out whose a Co-Op session is. Nothing of its entries' text leaves this class. */
@Injectable()
export class CitedSessions {
  constructor(
    private readonly sessions: Sessions,
    private readonly findings: Findings,
  ) {}

  /** The digests of the sessions that these Decisions cite, and that are not erased. */
  async citedBy(snapshot: Snapshot, decisions: readonly number[]): Promise<string[]> {
    const cited = new Set<string>();
    for (const some of slices(decisions, ENTRIES_AT_ONCE)) {
      for (const indexes of slices(await snapshot.coopEvidenceOf(some), ENTRIES_AT_ONCE))
        for (const { header } of await snapshot.events(indexes))
          if (header.coop) cited.add(header.coop.session);
      await yieldToRequests();
    }
    const erased = await snapshot.facts.erasedSessions([...cited]);
    return [...cited].filter((session) => !erased.has(session));
  }

  async load(snapshot: Snapshot, digest: string): Promise<CitedSession> {
    const { id, principals, parties } = await this.read(snapshot, digest);
    const links = await snapshot.facts.linksBy('idx', await this.findings.citing(snapshot, digest));
    const citing = links.filter((link) => link.kind === 'decision');
    const own: LoggedDecision[] = [];
    for (const decision of citing) {
      const isOwn =
        principals.length > 0
          ? principals.every((principal) => principal === decision.principal)
          : await this.cameTogether(snapshot, digest, decision);
      if (isOwn) own.push(decision);
    }
    return { digest, id, parties, citing, own };
  }

  private async read(snapshot: Snapshot, digest: string) {
    const [principals, parties] = [new Set<string>(), new Set<string>()];
    let id = digest;
    const filters = filtersOf({ kind: 'coop', id: digest });
    for await (const rows of (await snapshot.search()).scan(filters, { rowsPerQuery: ENTRIES_AT_ONCE })) {
      const events = await snapshot.events(rows.map(({ idx }) => idx));
      for (const { record } of (await this.sessions.decrypt(snapshot, events, LEDGER_ITSELF)).values()) {
        id = record.session;
        const { principal } = confirmedTermsOf(record.entry.payload) ?? {};
        if (!principal) continue;
        principals.add(principal.id);
        parties.add(principal.id).add(principal.organization ?? principal.id);
      }
    }
    return { id, principals: [...principals], parties: [...parties] };
  }

  /** With no confirmation to go by: whether the session is the principal's, or that of the token that logged the Decision. */
  private async cameTogether(snapshot: Snapshot, digest: string, decision: LoggedDecision): Promise<boolean> {
    await yieldToRequests();
    const [event] = await snapshot.events([decision.index]);
    const claimant = { tokenId: event?.submitter ?? '', roles: [], parties: [decision.principal] };
    return (await this.sessions.ownedBy([digest], claimant)).length > 0;
  }
}

/** Why a hold keeps a session: a held Decision cites it, or it asks a held principal to confirm something. */
export function heldBecause({ id, citing, parties }: CitedSession, holds: HoldsInForce): Kept | undefined {
  const hold = holds.on(unique([...citing.flatMap(holdTargetsOf), ...parties.map(principalTarget)]));
  return hold && { reason: 'HELD', session: id, detail: `it is ${underHold(hold)}` };
}

/** Why a session is still needed, once the Decisions at the indexes `going` have gone. */
export function sharedBecause({ id, own }: CitedSession, going?: ReadonlySet<number>): Kept | undefined {
  const other = own.find(({ index }) => !going?.has(index));
  return (
    other && {
      reason: 'SESSION_SHARED',
      session: id,
      detail: `it is also the session of the Decision ${quote(other.id)}, which stays`,
    }
  );
}
