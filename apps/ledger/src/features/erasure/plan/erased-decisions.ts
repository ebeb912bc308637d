import { digestOf } from '#hacp';
import type { ErasedDecision as Part } from '#kinds';
import { unique } from '#rules';
import { yieldToRequests } from '#scheduling';
import type { EntryRow, Snapshot } from '../../../core/index.js';

/** An erased Decision, under which records may have been logged since. Only digests are known of it. */
export interface ErasedDecision {
  index: number;
  digest: string;
  /** Its principal, then its organization. */
  owners: string[];
  /** Present if the request gave it. */
  id?: string;
}

/** The erased Decisions with these indexes. */
export async function erasedDecisionsAt(
  snapshot: Snapshot,
  indexes: readonly number[],
): Promise<ErasedDecision[]> {
  const parts = await partsNaming(snapshot, await snapshot.facts.entries(indexes));
  return parts.map(decisionOf);
}

/** The erased Decisions under which those of these entries that are erased were. */
export async function erasedDecisionsAbove(
  snapshot: Snapshot,
  rows: readonly EntryRow[],
): Promise<ErasedDecision[]> {
  const parts = await partsNaming(snapshot, rows);
  return erasedDecisionsAt(snapshot, unique(parts.map(({ index }) => index)));
}

/** A principal's erased Decisions, some at a time. No index has them, so it reads every erasure. */
export async function* erasedDecisionsOf(
  snapshot: Snapshot,
  principal: string,
  signal?: AbortSignal,
): AsyncGenerator<ErasedDecision[]> {
  const digest = digestOf(principal);
  for (const erasure of await snapshot.erasures.indexes()) {
    const own = (await snapshot.erasure(erasure)).decisions.filter(
      ({ index, owners, entries }) => owners[0] === digest && entries.some((entry) => entry.index === index),
    );
    if (own.length > 0) yield own.map(decisionOf);
    await yieldToRequests(signal);
  }
}

async function partsNaming(snapshot: Snapshot, rows: readonly EntryRow[]): Promise<Part[]> {
  const wanted = new Set(rows.map(({ idx }) => idx));
  const found: Part[] = [];
  // An erasure that is later than the snapshot is for the next plan.
  for (const erasure of unique(
    rows.flatMap(({ erasure }) => (erasure && erasure < snapshot.size ? erasure : [])),
  )) {
    for (const part of (await snapshot.erasure(erasure)).decisions)
      if (part.entries.some(({ index }) => wanted.has(index))) found.push(part);
    await yieldToRequests();
  }
  return found;
}

const decisionOf = ({ index, id, owners }: Part): ErasedDecision => ({ index, digest: id, owners });
