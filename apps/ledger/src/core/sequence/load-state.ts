import { proofOf } from '#hacp';
import { definitionOf, emptyLogState, reservationNeeds, type LogState, type Needs } from '#kinds';
import { excessesOf, idOf, isHacp, LIMITS, objectsActedOn, unique } from '#rules';
import { afterPendingConnections } from '#scheduling';
import { slices } from '#sql';
import type { LookupKey, ReadModels } from '#storage';
import { claimOf, type Submission } from '../format/submission.js';
import { BULK_ENTRIES } from '../project/projection.js';
import { readForAdmission } from '../read-model/admission-query.js';
import { scanForDigests } from '../read-model/core-tables.js';
import { SEARCH } from '../read-model/fields.js';
import { keyFromText, keyText, lookupKey, lookupText } from '../read-model/lookup-key.js';
import { checkpointOf, readCheckpoints } from '../read-model/progress.js';
import { partsOf } from '../read-model/range.js';
import { keysOfRows, linkOfRow } from '../read-model/row-types.js';
import type { Snapshot } from '../snapshot.js';
import { idsUnder } from './decide.js';
import { BudgetLoader } from './load-budgets.js';
import { RecentDigests } from './recent-digests.js';

/**
 * Past this many entries that are not indexed, as during a rebuild, each batch scans them for repeats. That is slow, but
 * memory stays bounded and no revocation waits for search.
 */
const MAX_IN_MEMORY = 4 * BULK_ENTRIES;

/** Loads what the log says about some submissions, so that deciding them needs no I/O. */
export class StateLoader {
  readonly recent: RecentDigests;
  private readonly budgets: BudgetLoader;

  constructor(
    private readonly db: ReadModels,
    highWaterMark: () => Promise<number>,
    private readonly maxInMemory = MAX_IN_MEMORY,
  ) {
    this.budgets = new BudgetLoader(db, highWaterMark);
    this.recent = new RecentDigests(db);
  }

  async load(snapshot: Snapshot, batch: readonly Submission[]): Promise<LogState> {
    const submissions = batch.flatMap((each) => (each.reserves ? [each.reserves.envelope, each] : each));
    const needs = needsOf(submissions);
    const log = emptyLogState();
    await loadRareFacts(snapshot, needs, log);
    const budgets =
      needs.budgetFacts.length > 0
        ? await this.budgets.load(snapshot, submissions, needs.budgetFacts, log)
        : undefined;

    if (snapshot.erasures.last > 0)
      log.erasedIds = new Set((await snapshot.erasures.ofIds(submissions.flatMap(endingIdsOf))).keys());
    const erases = batch[0]?.erases;
    if (erases) log.changeUnderErasure = await erases.changeBefore(snapshot.erasures.last, this.db);

    // This comes last, so that its checkpoints also show that the read models were whole during the reads above.
    const digests = submissions.map(({ recordDigest }) => lookupText(recordDigest));
    const found = await readForAdmission(this.db, snapshot.size, {
      digests: digests.map(keyFromText),
      links: unique(needs.links).map(lookupKey),
      keys: unique(needs.keys.concat(budgets?.keys ?? [])).map(lookupKey),
      sessions: unique(needs.sessions).map(lookupKey),
    });
    snapshot.assertIntactAt(found.checkpoints);
    budgets?.confirm();
    const unindexed = {
      start: Math.min(checkpointOf(found.checkpoints, SEARCH), snapshot.size),
      end: snapshot.size,
    };
    const repeats: { idx: number; name: LookupKey }[] = found.digests;
    if (unindexed.end - unindexed.start <= this.maxInMemory) {
      await this.recent.cover(unindexed);
    } else {
      this.recent.clear();
      for (const part of partsOf(unindexed, BULK_ENTRIES)) {
        repeats.push(...(await scanForDigests(this.db, part, digests.map(keyFromText))));
        await afterPendingConnections();
      }
      snapshot.assertIntactAt(await readCheckpoints(this.db));
    }

    const earliest = new Map(
      repeats.sort((a, b) => b.idx - a.idx).map(({ name, idx }) => [keyText(name), idx]),
    );
    for (const [i, { recordDigest }] of submissions.entries()) {
      const digest = digests[i] ?? '';
      const index = earliest.get(digest) ?? this.recent.indexOf(digest);
      if (index !== undefined && index < snapshot.size) log.digests.set(recordDigest, index);
    }
    for (const link of found.links.map(linkOfRow)) log.links.set(link.id, link);
    for (const [id, { state }] of keysOfRows(found.keys)) log.keys.set(id, state);
    const erased = new Set(found.sessions.map(({ name }) => keyText(name)));
    log.erasedSessions = new Set(needs.sessions.filter((session) => erased.has(lookupText(session))));
    await loadForPersonalKeys(snapshot, submissions, log);
    return log;
  }
}

function endingIdsOf(submission: Submission): string[] {
  const [claim, { content }] = [claimOf(submission), submission];
  return claim ? idsUnder(claim) : (definitionOf(content).endsWith?.(content.record) ?? []);
}

type AllNeeds = Required<Needs> & { overlongNames: string[] };

function needsOf(submissions: readonly Submission[]): AllNeeds {
  const all: AllNeeds = {
    links: [],
    chains: [],
    parents: [],
    keys: [],
    keyMaterial: [],
    keysOf: [],
    keyHistories: [],
    cascades: [],
    partyRevocations: [],
    sessions: [],
    budgetFacts: [],
    overlongNames: [],
  };
  for (const submission of submissions) {
    const { content, bodyJson } = submission;
    const claim = claimOf(submission);
    const needs = claim ? reservationNeeds(claim) : definitionOf(content).needs(content.record);
    for (const name of Object.keys(needs) as (keyof Needs)[])
      (all[name] as string[]).push(...(needs[name] ?? []));
    // A record that is shorter than the limit on one id can hold none that is over it.
    if (Buffer.byteLength(bodyJson) <= LIMITS.idBytes) continue;
    for (const { name } of excessesOf(content)) if (name !== undefined) all.overlongNames.push(name);
  }
  return all;
}

/** What only revocations and the operator's entries need. For other batches it makes no query. */
async function loadRareFacts(snapshot: Snapshot, needs: AllNeeds, log: LogState): Promise<void> {
  const { facts } = snapshot;
  const [links, changed, overlongNames, revocations] = await Promise.all([
    facts.ancestry(needs.chains.length > 0 ? [...needs.chains, ...needs.parents] : []),
    facts.keys(needs.keyHistories).then((keys) => [...keys.values()]),
    facts.loggedNames(needs.overlongNames),
    facts.partyRevocations(needs.partyRevocations),
  ]);
  [log.links, log.overlongNames] = [links, overlongNames];
  const keys = [
    ...(await facts.keysBy('material', needs.keyMaterial)),
    ...(await facts.keysBy('controller', needs.keysOf)),
    ...(await facts.keysAround(needs.cascades)),
  ];
  for (const [
    id,
    {
      state,
      indexes: [index = -1],
    },
  ] of keys) {
    log.keys.set(id, state);
    log.keyIndexes.set(id, index);
  }
  for (const some of slices([...changed.flatMap((key) => key.indexes.slice(1)), ...revocations], 32))
    for (const { entry } of await snapshot.events(some))
      if (entry.kind === 'key-change' || entry.kind === 'party-revocation')
        log.changes.add(idOf(entry), entry);
}

/** What shows that a personal key does not act as an organization. A row that is missing leads only to a refusal. */
async function loadForPersonalKeys(
  { facts, erasures }: Snapshot,
  submissions: readonly Submission[],
  log: LogState,
): Promise<void> {
  const ids = submissions.flatMap(({ content }) =>
    isHacp(content) && log.keys.get(proofOf(content.record).verificationMethod)?.personal
      ? objectsActedOn(content.record)
      : [],
  );
  if (ids.length === 0) return;
  for (const [id, link] of await facts.ancestry(ids)) log.links.set(id, link);
  for (const id of (await erasures.ofIds(ids)).keys()) log.erasedIds.add(id);
}
