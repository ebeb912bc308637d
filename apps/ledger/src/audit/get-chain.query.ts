import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { ChainAnswer, StatusOptions } from '#client';
import { linksOf } from '#rules';
import { notFound } from '../http/problem.js';
import type { Caller } from '../http/route.js';
import { Log } from '../log/log.js';
import { Statuses } from '../status/statuses.js';
import { Reader } from './reader.js';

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
    private readonly log: Log,
    private readonly statuses: Statuses,
  ) {}

  execute({ id, options, caller }: GetChain): Promise<ChainAnswer> {
    return this.log.read(async (confirmed) => {
      const { snapshot } = confirmed;
      const reader = await Reader.of(snapshot, caller.parties);
      const chain = linksOf((await snapshot.facts.chains([id]))(id));
      const shown = new Set<number>();
      // From the leaf up: once it proves to be delegated to the reader, so does everything above it.
      for (const { index } of chain.toReversed()) {
        if ((await reader.lookUp('idx', [index])).visible.length > 0) shown.add(index);
      }
      const links = chain.filter(({ index }) => shown.has(index));
      const leaf = links.find((link) => link.id === id);
      const [status] = leaf ? await this.statuses.sign(confirmed, [{ id, ...options }]) : [];
      if (!leaf || !status) throw notFound('the Mandate or Decision');

      const entries = (await snapshot.events(links.map(({ index }) => index))).map(({ entry }) => entry);
      const decisions = entries.flatMap((entry) => (entry.kind === 'decision' ? [entry.record] : []));
      const parties = links.flatMap((link) =>
        link.kind === 'decision' ? [link.principal] : [link.issuer, link.subject],
      );
      const keys = new Map([
        ...(await snapshot.facts.keysBy('controller', parties)),
        ...(await snapshot.facts.keys(links.map(({ key }) => key))),
      ]);
      return {
        decision:
          decisions.find((decision) => decision.id === (leaf.kind === 'decision' ? id : leaf.decisionRef)) ??
          null,
        mandates: entries.flatMap((entry) => (entry.kind === 'mandate' ? [entry.record] : [])),
        keys: [...keys.values()].map(({ state }) => state),
        status,
      };
    });
  }
}
