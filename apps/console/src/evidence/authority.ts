import { everyItem, type LedgerClient } from '#client';
import type { BundleQuery, BundleSummary } from '#evidence';
import { unique } from '#rules';
import { Dossier } from '#view';
import { entryOf } from './entries.js';
import { fetchBundle, type Task } from './fetch-bundle.js';

export interface Authority {
  dossier: Dossier;
  asOf: string;
  /** The token is limited to some parties. */
  isPartial: boolean;
}

/** The Decisions and Mandates that these queries select. They come as bundles, so that every signature, proof and status is checked here. */
export async function authorityOf(
  ledger: LedgerClient,
  queries: BundleQuery[],
  task: Task,
): Promise<Authority> {
  const dossier = new Dossier();
  const { asOf, query } = await addStolenKeys(ledger, dossier, task);
  for (const each of queries) await fetchBundle(ledger, each, task, dossier);
  return { dossier, asOf, isPartial: query.parties !== undefined };
}

/** A bundle holds only the keys of its signers, and a Mandate's holder need not be one. This adds every key of each party that has lost one. */
async function addStolenKeys(ledger: LedgerClient, { keys }: Dossier, task: Task): Promise<BundleSummary> {
  const stolen = new Set<string>();
  const { report } = await fetchBundle(ledger, { kind: 'key-change' }, task, {
    entry(entry) {
      keys.entry(entry);
      if (entry.kind === 'key-change' && entry.record.change === 'compromised')
        stolen.add(entry.record.verificationMethod);
    },
    status: () => undefined,
  });
  async function add(query: BundleQuery) {
    for (const kind of ['key', 'personal-key'] as const)
      for await (const logged of everyItem((page) => ledger.search({ ...query, ...page, kind })))
        keys.entry(entryOf(logged));
  }
  await Promise.all([...stolen].map((id) => add({ id })));
  const lost = keys.all().filter(({ verificationMethod }) => stolen.has(verificationMethod));
  await Promise.all(unique(lost.map(({ controller }) => controller)).map((party) => add({ party })));
  return report.summary;
}
