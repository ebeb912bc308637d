import type { LookupAddress } from 'node:dns';
import { lookup, Resolver } from 'node:dns/promises';

const nameServers = new Resolver({ timeout: 2000, tries: 2 });

/**
 * A host's addresses. The system's look-up runs on one of two threads that the whole process shares, and keeps it for
 * as long as a name server hangs. So it is used only for a name that is listed, or that DNS does not know.
 */
export async function resolveHost(
  host: string,
  isListed: boolean,
  dns: Pick<Resolver, 'resolve4' | 'resolve6'> = nameServers,
): Promise<LookupAddress[]> {
  if (isListed || !host.includes('.')) return lookup(host, { all: true });
  const answers = await Promise.allSettled([dns.resolve4(host), dns.resolve6(host)]);
  const found = answers.flatMap((answer, i) =>
    answer.status === 'fulfilled'
      ? answer.value.map((address) => ({ address, family: i === 0 ? 4 : 6 }))
      : [],
  );
  if (found.length > 0) return found;
  for (const answer of answers) {
    const error = answer.status === 'rejected' ? (answer.reason as NodeJS.ErrnoException) : undefined;
    if (error && error.code !== 'ENOTFOUND' && error.code !== 'ENODATA') throw error;
  }
  return lookup(host, { all: true });
}
