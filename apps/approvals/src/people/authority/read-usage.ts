import type { Authority } from '#approvals';
import { LedgerError } from '#client';
import { hasTotals, unique } from '#rules';
import { slices } from '#sql';
import type { PersonRecords } from './person-records.js';

const READS_AT_ONCE = 4;
const FINDINGS_READ = 100;
const UNRESERVED = ['ALLOW_WITHOUT_RESERVATION', 'ALLOW_OVER_BUDGET'];

/**
 * Adds what is used under a Decision, and under its first `most` Mandates that have totals. What the ledger does not
 * give is left out, since the person must still be able to find what to revoke.
 */
export async function withUsage(
  authority: Authority,
  most: number,
  records: PersonRecords,
): Promise<Authority> {
  const { decision, mandates } = authority;
  const bounded = mandates.map(({ mandate }) => mandate).filter(hasTotals);
  const wanted = [...(hasTotals(decision) ? [decision] : []), ...bounded.slice(0, most)];
  if (wanted.length === 0) return authority;

  const usages = new Map<string, Authority['usage']>();
  for (const some of slices(wanted, READS_AT_ONCE)) {
    const read = await Promise.all(some.map(({ id }) => records.ledger.usage(id).catch(unread)));
    for (const [at, { id }] of some.entries()) usages.set(id, read[at]);
    if (read.includes(undefined)) break;
  }
  const findings = await records.openFindings(decision, FINDINGS_READ).catch(unread);
  const unreserved = unique(
    (findings ?? []).filter(({ code }) => UNRESERVED.includes(code)).map(({ index }) => index),
  );
  return {
    ...authority,
    usage: usages.get(decision.id),
    unreserved: unreserved.length || undefined,
    mandates: mandates.map((held) => ({ ...held, usage: usages.get(held.mandate.id) })),
  };
}

function unread(error: unknown): undefined {
  if (error instanceof LedgerError) return undefined;
  throw error;
}
