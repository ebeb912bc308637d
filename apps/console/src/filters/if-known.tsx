import type { ComponentChildren } from 'preact';
import type { LedgerClient } from '#client';
import type { RecordQuery } from '#evidence';
import { Banner, Name } from '#view';
import type { Task } from '../evidence/fetch-bundle.js';
import { Load } from '../load.js';
import { ErasedBanner, erasedOf } from '../sections/erasures.js';

const ROLES = {
  principal: 'a principal',
  agent: 'an agent',
  receiver: 'a receiver',
  party: 'a party',
  action: 'an action type',
  actionDigest: 'an action digest',
  decision: 'a Decision',
  mandate: 'a Mandate',
  under: 'a Mandate',
} as const;

interface UnknownName {
  role: string;
  id: string;
}

/** The names in a query that match nothing even alone. A typo must not look like a clean record. */
async function unknownNamesIn(ledger: LedgerClient, query: RecordQuery): Promise<UnknownName[]> {
  const checks = Object.entries(ROLES).map(async ([name, role]) => {
    const id = query[name as keyof typeof ROLES];
    if (id === undefined) return [];
    return (await ledger.search({ [name]: id, limit: 1 })).items.length > 0 ? [] : [{ role, id }];
  });
  return (await Promise.all(checks)).flat();
}

async function lookUp(ledger: LedgerClient, query: RecordQuery, task: Task) {
  const names = await unknownNamesIn(ledger, query);
  return { names, erased: names.length > 0 ? await erasedOf(ledger, query, task) : undefined };
}

const UnknownNames = ({ names }: { names: UnknownName[] }) => (
  <Banner tone="unsure">
    {names.map(({ role, id }) => (
      <p>
        No record that this token may read names <Name id={id} /> as {role}.
      </p>
    ))}
    <p>Names are matched whole and exactly, so check the spelling.</p>
  </Banner>
);

/** Shows `children` only if the ledger knows every name in the query. */
export const IfKnown = ({
  ledger,
  query,
  children,
}: {
  ledger: LedgerClient;
  query: RecordQuery;
  children: ComponentChildren;
}) => (
  <Load get={(task) => lookUp(ledger, query, task)}>
    {({ names, erased }) =>
      erased ? <ErasedBanner erased={erased} /> : names.length > 0 ? <UnknownNames names={names} /> : children
    }
  </Load>
);
