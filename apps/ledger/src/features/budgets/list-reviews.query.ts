import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { LoggedReviews } from '#api';
import type { ActionEnvelope, Mandate } from '#hacp';
import { countingAmong, factName, reviewFactsOf, reviewsAmong } from '#kinds';
import { owners, type DecisionLink } from '#rules';
import type { Caller } from '#service';
import { partiesReading } from '../../access/index.js';
import { Ledger, loggedRecordOf, lookupKey, type IndexedLink, type Snapshot } from '../../core/index.js';
import { readingCaller } from './reading-caller.js';

export class ListReviews extends Query<LoggedReviews> {
  constructor(
    readonly actionDigest: string,
    readonly caller: Caller,
  ) {
    super();
  }
}

/** A logged envelope, with its Mandate and that Mandate's Decision. */
interface Reviewed {
  envelope: ActionEnvelope;
  mandate: IndexedLink;
  decision: DecisionLink;
}

@QueryHandler(ListReviews)
export class ListReviewsHandler implements IQueryHandler<ListReviews> {
  constructor(private readonly ledger: Ledger) {}

  async execute({ actionDigest, caller }: ListReviews): Promise<LoggedReviews> {
    const reader = readingCaller(caller);
    return this.ledger.read(async ({ snapshot }) => {
      const reviewed = await findReviewed(snapshot, actionDigest);
      if (!reviewed) return { items: [] };
      const parties = await partiesReading(snapshot, reader, reviewed.mandate.id);
      if (parties && !(await maySeeReviews(snapshot, parties, reviewed))) return { items: [] };

      const principal = { id: reviewed.decision.principal, organization: reviewed.decision.organization };
      const facts = await snapshot.budgetFacts(reviewFactsOf(actionDigest, principal));
      const reviews = reviewsAmong(facts, actionDigest, principal);
      const keys = await snapshot.facts.keys(reviews.map(({ key }) => key));
      const counting = countingAmong(reviews, principal, (id) => keys.get(id)?.state);
      const events = await snapshot.provenEvents(counting.map(({ review }) => review.index));
      return { items: events.map((event) => loggedRecordOf(event, snapshot)) };
    });
  }
}

async function findReviewed(snapshot: Snapshot, actionDigest: string): Promise<Reviewed | undefined> {
  // Most envelopes have no review, and that answer should not wait for the search projection.
  const name = factName.reviewed(actionDigest);
  if (!(await snapshot.budgetFacts([name])).get(name)) return undefined;
  const [row] = await (await snapshot.search()).lookUp('digest', [lookupKey(actionDigest)]);
  const [event] = row ? await snapshot.events([row.idx]) : [];
  if (event?.entry.kind !== 'action-envelope') return undefined;

  const envelope = event.entry.record;
  const find = async (id: string) => (await snapshot.facts.links([id])).get(id);
  const mandate = await find(envelope.mandateRef);
  const decision = mandate?.kind === 'mandate' ? await find(mandate.decisionRef) : undefined;
  // Reviews go before their envelope does, and those that are left could show an approval without its refusal.
  if (decision && (await snapshot.erasures.ofIds([decision.id])).size > 0) return undefined;
  return mandate && decision?.kind === 'decision' ? { envelope, mandate, decision } : undefined;
}

/** The Decision's owners may, the envelope's agent, and a receiver in the Mandate's audience. */
async function maySeeReviews(
  snapshot: Snapshot,
  parties: readonly string[],
  { envelope, mandate, decision }: Reviewed,
): Promise<boolean> {
  if ([envelope.agent, ...owners(decision)].some((party) => parties.includes(party))) return true;
  const keys = await snapshot.facts.keysBy('controller', parties);
  const audiences = new Set([
    ...parties,
    ...[...keys.values()].flatMap(({ state }) => state.audiences ?? []),
  ]);
  const [event] = await snapshot.events([mandate.index]);
  return (event?.entry.record as Mandate).audience.some((name) => audiences.has(name));
}
