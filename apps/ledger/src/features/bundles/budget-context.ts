import { EXTENSION_TYPES, isExtensionType } from '#hacp';
import { groupBy, hasTotals, isUnderAny, linksOf, unique } from '#rules';
import { slices } from '#sql';
import type { LookupKey } from '#storage';
import type { Reader } from '../../access/index.js';
import { actionsUnder, keyFromText, keyText, type EntryRow } from '../../core/index.js';
import { IndexSet } from './index-set.js';

// What a filtered bundle holds beyond its query, so that totals and reviews can be judged. docs/formats.md promises it,
// and `verify --against` demands it.

const SLICE = 128;

/**
 * The entries that count against the totals in the chains of `refs`: every reservation and, where there is one, every
 * ALLOW. A later entry can matter too, since it passes a total together with an earlier one, or gives something back.
 */
export async function* spendingUnder(reader: Reader, refs: readonly LookupKey[]): AsyncGenerator<EntryRow[]> {
  if (!(await (await reader.snapshot.search()).hasKind(['reservation']))) return;
  for (const budgets of slices(await budgetsAbove(reader, refs), SLICE)) {
    const reservedUnder = new Set<string>();
    for await (const rows of scanUnder(reader, budgets, 'reservations')) {
      for (const { ref } of (await reader.envelopesOf(rows)).visible)
        if (ref) reservedUnder.add(keyText(ref));
      yield rows;
    }
    const reserved = new Set(await budgetsAbove(reader, [...reservedUnder].map(keyFromText)));
    yield* scanUnder(
      reader,
      budgets.filter((id) => reserved.has(id)),
      'allows',
    );
  }
}

/** The ids of the Decisions and Mandates with a total in these chains, as far as the reader can follow them. */
async function budgetsAbove(reader: Reader, refs: readonly LookupKey[]): Promise<string[]> {
  const { snapshot } = reader;
  const indexes = new Set<number>();
  for (const some of slices(refs, SLICE)) {
    await reader.pause();
    const ids = (await snapshot.facts.linksBy('id', some)).map(({ id }) => id);
    const chainOf = await reader.chains(ids);
    for (const { index } of ids.map(chainOf).flatMap(linksOf)) indexes.add(index);
  }
  const budgets: string[] = [];
  for (const some of slices([...indexes], SLICE / 4)) {
    await reader.pause();
    for (const { entry } of await snapshot.events(some))
      if ((entry.kind === 'decision' || entry.kind === 'mandate') && hasTotals(entry.record))
        budgets.push(entry.record.id);
  }
  return budgets;
}

async function* scanUnder(
  reader: Reader,
  ids: string[],
  what: 'reservations' | 'allows',
): AsyncGenerator<EntryRow[]> {
  if (ids.length === 0) return;
  const wanted = new Set(ids);
  const confirm = (rows: EntryRow[]) =>
    reader.leading(rows, ({ refs }, find) => isUnderAny(wanted, refs, find));
  yield* reader.scan({ filters: actionsUnder(ids, what), confirm: reader.isLimited ? confirm : undefined });
}

/** All the extension records and Receipts of those of these actions that have an extension record. */
export async function* restOfActions(reader: Reader, activity: IndexSet): AsyncGenerator<EntryRow[]> {
  const { snapshot } = reader;
  if (!(await (await snapshot.search()).hasKind(EXTENSION_TYPES))) return;
  // An action may have any number of entries, and is looked up only for the first of them.
  const done = new IndexSet(snapshot.size);
  const actionOf = ({ action, digest }: EntryRow) => keyText(action ?? digest);
  for (const indexes of activity.slices(SLICE)) {
    await reader.pause();
    const rows = await snapshot.facts.entries(indexes.filter((index) => !done.has(index)));
    const { visible } = await reader.lookUp('action', unique(rows.map(actionOf)).map(keyFromText));
    for (const { idx } of visible) done.add(idx);
    const extended = [...groupBy(visible, actionOf).values()].filter((all) =>
      all.some(({ kind }) => isExtensionType(kind)),
    );
    yield* slices(extended.flat(), 4 * SLICE);
  }
}
