import type { Kept } from '#api';
import { quote } from '#hacp';
import { ErasableKind } from '#kinds';
import { decisionIdOf, unique } from '#rules';
import type { LookupKey } from '#storage';
import {
  filtersOf,
  keyFromText,
  keyText,
  lookupText,
  type EntryRow,
  type Scan,
  type Snapshot,
} from '../../../core/index.js';
import { erasedDecisionsAbove, erasedDecisionsOf, type ErasedDecision } from './erased-decisions.js';

/** Some Decisions that a request asks for, before anything is known about whether they can go. */
export interface Candidates {
  /** The indexes of those that are not erased. */
  recorded: number[];
  erased?: ErasedDecision[];
  kept?: Kept[];
  /** The entries passed on the way that are under no recorded Decision. */
  strays?: number[];
  /** For a scan: the index that it has reached. */
  last?: number;
}

const ROWS_AT_ONCE = 256;

/** Anyone can name an organization in their Decision, and erasing it must not take its people's records along. */
export async function* ofPrincipal(
  snapshot: Snapshot,
  principal: string,
  scan: Scan,
): AsyncGenerator<Candidates> {
  const filters = filtersOf({ principal, kind: 'decision' });
  for await (const rows of (await snapshot.search()).scan(filters, { ...scan, rowsPerQuery: ROWS_AT_ONCE })) {
    const [recorded, kept]: [number[], Kept[]] = [[], []];
    for (const link of await snapshot.facts.linksBy(
      'idx',
      rows.map(({ idx }) => idx),
    )) {
      if (link.kind !== 'decision') continue;
      if (link.principal === principal) recorded.push(link.index);
      else {
        const detail = `it names that organization, but its principal is ${quote(link.principal)}`;
        kept.push({ reason: 'OTHER_PRINCIPAL', decision: link.id, detail });
      }
    }
    yield { recorded, kept, last: rows.at(-1)?.idx };
  }
  for await (const erased of erasedDecisionsOf(snapshot, principal, scan.signal))
    yield { recorded: [], erased, last: snapshot.size };
}

/** The Decisions that were logged before a time, and the erased ones that other records from before it name. */
export async function* olderThan(snapshot: Snapshot, time: string, scan: Scan): AsyncGenerator<Candidates> {
  const filters = filtersOf({ to: time, clock: 'recorded' });
  for await (const rows of (await snapshot.search()).scan(filters, { ...scan, rowsPerQuery: ROWS_AT_ONCE })) {
    const records = rows.filter(({ kind }) => ErasableKind.safeParse(kind).success);
    const others = records.filter(({ kind }) => kind !== 'decision');
    yield {
      recorded: records.filter(({ kind }) => kind === 'decision').map(({ idx }) => idx),
      ...(await straysAmong(snapshot, others)),
      last: rows.at(-1)?.idx,
    };
  }
}

/** Follows each record up to its Decision, by way of its envelope if the log has that. */
async function straysAmong(
  snapshot: Snapshot,
  rows: EntryRow[],
): Promise<Pick<Candidates, 'strays' | 'erased'>> {
  const search = await snapshot.search();
  const lookUp = async (field: 'id' | 'digest', keys: (string | undefined)[], kinds: string[]) => {
    const found = await search.lookUp(field, keysOf(keys), { withErased: true });
    return found.filter(({ kind }) => kinds.includes(kind));
  };
  const linksOf = async (keys: (string | undefined)[]) =>
    new Map((await snapshot.facts.linksBy('id', keysOf(keys))).map((link) => [lookupText(link.id), link]));

  const envelopes = await lookUp(
    'digest',
    rows.map(({ action }) => textOf(action)),
    ['action-envelope'],
  );
  const envelopeOf = new Map(envelopes.map((row) => [textOf(row.digest), row]));
  const refs = rows.map((row) => textOf((envelopeOf.get(textOf(row.action)) ?? row).ref));
  const links = await linksOf(refs);
  const tops = refs.map((ref) => {
    const link = links.get(ref ?? '');
    return link ? lookupText(decisionIdOf(link)) : ref;
  });
  const decisions = await linksOf(tops);
  const isStray = (_: unknown, i: number) => decisions.get(tops[i] ?? '')?.kind !== 'decision';

  const named = await lookUp('id', tops.filter(isStray), ['decision', 'mandate']);
  return {
    strays: rows.filter(isStray).map(({ idx }) => idx),
    erased: await erasedDecisionsAbove(snapshot, [...named, ...envelopes]),
  };
}

const textOf = (key: LookupKey | null): string | undefined => (key ? keyText(key) : undefined);

const keysOf = (texts: (string | undefined)[]): LookupKey[] =>
  unique(texts.filter((text) => text !== undefined)).map(keyFromText);
