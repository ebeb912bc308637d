import { factName } from '#kinds';
import type { LookupKey, ReadModels } from '#storage';
import { keyText, lookupText } from '../read-model/lookup-key.js';
import type { StatusScope } from '../read-model/status-facts.js';
import { readChangesSince } from '../read-model/under-decisions.js';
import type { Snapshot } from '../snapshot.js';

/**
 * Tells whether the log has changed under some Decisions, since a view of it, in a way that makes their erasure unsafe.
 * A new envelope or Receipt does not: it could put the erasure off for ever. It stays, and the next erasure takes it.
 */
export class Watch {
  private size: number;
  private lastErasure: number;
  /** Lookup keys, in the form that `keyText` gives. */
  private readonly ids: Set<string>;
  private readonly sums: Set<string>;
  private readonly targets = new Set<string>();
  private readonly issuers = new Set<string>();

  constructor({ size, erasures }: Snapshot, decisions: readonly number[], ids: Iterable<string>) {
    [this.size, this.lastErasure] = [size, erasures.last];
    this.ids = new Set(ids);
    this.sums = new Set(decisions.map((index) => lookupText(factName.used(index))));
  }

  /** Watches some chains for cutoffs, and for the links that they lack, which may bring cutoffs of their own. */
  add(scopes: readonly StatusScope[], missing: readonly string[]): void {
    for (const id of missing) this.ids.add(lookupText(id));
    for (const { targets, issuers } of scopes) {
      for (const target of targets) this.targets.add(target);
      for (const issuer of issuers) this.issuers.add(issuer);
    }
  }

  /** What has been logged since, in words, if it makes the erasure unsafe. `lastErasure` is that of the log as it is now. */
  readonly changeBefore = async (lastErasure: number, db: ReadModels): Promise<string | undefined> => {
    if (lastErasure !== this.lastErasure) return 'another erasure';
    const { links, cutoffs, budgetFacts } = await readChangesSince(db, this.size);
    const isIn = (set: Set<string>, key: LookupKey | null) => key !== null && set.has(keyText(key));
    if (links.some(({ id, decision, parent }) => [id, decision, parent].some((key) => isIn(this.ids, key))))
      return 'a Mandate';
    if (cutoffs.some(({ target, issuer }) => isIn(this.targets, target) && isIn(this.issuers, issuer)))
      return 'a revocation';
    return budgetFacts.some(({ name }) => isIn(this.sums, name)) ? 'a reservation or an outcome' : undefined;
  };

  /** Moves on past an erasure that the sequencer admitted under this watch. */
  passed(erasure: number): void {
    [this.size, this.lastErasure] = [erasure + 1, erasure];
  }
}
