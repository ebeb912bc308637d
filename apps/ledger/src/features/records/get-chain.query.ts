import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { notFound, type ChainAnswer, type StatusOptions } from '#api';
import { Refusal } from '#hacp';
import { decisionIdOf, linksOf, type Link } from '#rules';
import { hasRole, type Caller } from '#service';
import { hidesSuperseders, partiesReading, Reader } from '../../access/index.js';
import { entryErased, isErased, Ledger } from '../../core/index.js';
import { Statuses } from '../status/index.js';
import { mayKnowErased } from './erased-record.js';

export class GetChain extends Query<ChainAnswer> {
  constructor(
    readonly id: string,
    readonly options: StatusOptions,
    readonly caller: Caller,
  ) {
    super();
  }
}

@QueryHandler(GetChain)
export class GetChainHandler implements IQueryHandler<GetChain> {
  constructor(
    private readonly ledger: Ledger,
    private readonly statuses: Statuses,
  ) {}

  execute({ id, options, caller }: GetChain): Promise<ChainAnswer> {
    return this.ledger.read(async (view) => {
      const { snapshot } = view;
      const reader = await Reader.of(snapshot, await partiesReading(snapshot, caller, id));
      const chain = (await reader.chains([id]))(id);
      const links = linksOf(chain);
      const leaf = links.find((link) => link.id === id);
      const question = { id, ...options, withoutSuperseders: hidesSuperseders(reader, chain) };
      const [status] = leaf ? await this.statuses.sign(view, [question]) : [];
      const events = await snapshot.eventsOrErased(links.map(({ index }) => index));
      if (!leaf || !status || events.some(isErased)) {
        const erased = (await snapshot.erasures.ofIds([id])).get(id);
        // Not 410, which released receivers would take for an outage. On a 404 they deny the action.
        if (erased?.isErased && (await mayKnowErased(snapshot, caller, erased)))
          throw new Refusal('NOT_FOUND', entryErased(erased).message);
        throw notFound('the Mandate or Decision');
      }

      const entries = events.flatMap((event) => (isErased(event) ? [] : event.entry));
      const decisions = entries.flatMap((entry) => (entry.kind === 'decision' ? [entry.record] : []));
      const keys = new Map([
        ...(await snapshot.facts.keysBy(
          'controller',
          links.flatMap((link) => keyHoldersOf(link, caller)),
        )),
        ...(await snapshot.facts.keys(links.map(({ key }) => key))),
      ]);
      return {
        decision: decisions.find((decision) => decision.id === decisionIdOf(leaf)) ?? null,
        mandates: entries.flatMap((entry) => (entry.kind === 'mandate' ? [entry.record] : [])),
        keys: [...keys.values()].map(({ state }) => state),
        status,
      };
    });
  }
}

/**
 * The parties whose keys come with a link. Anyone can name anyone as a subject, so a limited reader gets the subject's
 * only from another's Mandate, and with the role that lets it look keys up anyway.
 */
function keyHoldersOf(link: Link, caller: Caller): string[] {
  if (link.kind === 'decision') return [link.principal];
  const { parties } = caller;
  const mayKnowSubject =
    !parties ||
    parties.includes(link.subject) ||
    (hasRole(caller, 'status') && !parties.includes(link.issuer));
  return mayKnowSubject ? [link.issuer, link.subject] : [link.issuer];
}
