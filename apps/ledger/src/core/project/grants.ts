import { slices } from '#sql';
import { childrenBefore, linksIn, writeGrants, type Grant } from '../read-model/grant-writer.js';
import { keyText, lookupKey } from '../read-model/lookup-key.js';
import { Delegations, type Delegation } from './delegations.js';
import type { Run } from './projection.js';

const LINKS_AT_ONCE = 32;
const GRANTS_AT_ONCE = 4096;

/**
 * Records which parties each validly delegated chain names, so that a party's view is an index look-up. Records arrive
 * in any order, so a new link is also followed down to the older Mandates whose chain it completes.
 */
export async function projectGrants(run: Run): Promise<void> {
  const { db, log, pause } = run;
  const delegations = new Delegations(log, pause);
  const grants = new Map<string, Grant>();

  async function flush(): Promise<void> {
    await writeGrants(db, [...grants.values()]);
    grants.clear();
    await pause();
  }

  async function add({ link, mandate, indexes }: Delegation): Promise<void> {
    const since = Math.max(...indexes);
    const grant = (field: Grant['field'], party: string, entries: number[]) => {
      const term = lookupKey(party);
      for (const idx of entries) {
        const key = `${field} ${idx} ${keyText(term)}`;
        if (since < (grants.get(key)?.since ?? Infinity)) grants.set(key, { field, term, idx, since });
      }
    };
    grant('subject', mandate.subject, indexes);
    // A child's audience is within its parent's, so the parent has granted everything above the child already.
    const entries = mandate.parentMandateRef === undefined ? indexes : [link.index];
    for (const party of mandate.audience) {
      grant('audience', party, entries);
      if (grants.size >= GRANTS_AT_ONCE) await flush();
    }
  }

  async function visit(indexes: readonly number[]): Promise<void> {
    for (const some of slices(indexes, LINKS_AT_ONCE)) {
      const links = await log.facts.linksBy('idx', some);
      const valid = links.filter(({ kind }) => kind === 'decision');
      for await (const delegation of delegations.among(links)) {
        valid.push(delegation.link);
        await add(delegation);
      }
      await flush();
      await visit(await childrenBefore(db, run.start, valid));
    }
  }

  await visit(await linksIn(db, run));
}
