import { digestOf, digestOfBytes, Refusal } from '#hacp';
import { MAX_ERASED_ENTRIES, type ErasedDecision, type ErasedEntry, type Erasure } from '#kinds';
import { idOf, isAction, partyOf, unique } from '#rules';
import { yieldToRequests } from '#scheduling';
import { slices } from '#sql';
import { isErased, type ErasedEvent } from '../format/erased.js';
import type { StoredEvent } from '../format/event.js';
import { submissionOf, type Submission } from '../format/submission.js';
import type { LoggedErasure } from '../read-model/erased-rows.js';
import { erasureOutdated } from '../sequence/place-erasure.js';
import type { Appended } from '../sequence/sequencer.js';
import type { Snapshot } from '../snapshot.js';
import type { Erasable } from './erasable.js';

export interface ErasureRequest {
  reason: string;
  submitter: string;
  /** From one call of `erasableUnder`. */
  chains: readonly { erasable: Erasable; violations: number }[];
}

type Chain = ErasureRequest['chains'][number];

/** With the most parties, and the longest reason, a record then stays under the limit of 256 KiB. */
const ENOUGH_BYTES = 120 * 1024;
const MAX_PARTIES = 2048;
const [ENTRY_BYTES, DECISION_BYTES, PARTY_BYTES] = [280, 280, 53];
const EVENTS_AT_ONCE = 64;

/** Logs as many `erasure` entries as the chains take, and gives each once it is acknowledged. */
export async function* erase(
  ledger: { append(submission: Submission): Promise<Appended | Refusal>; readSigned(): Promise<Snapshot> },
  { reason, submitter, chains }: ErasureRequest,
): AsyncGenerator<LoggedErasure> {
  const bases = chains.map(({ erasable }) => erasable.basis);
  const [watch, other] = unique(bases.map((basis) => basis.watch));
  if (other ?? new Set(chains.map(({ erasable }) => erasable.decision)).size < chains.length)
    throw new TypeError('the chains of an erasure are distinct, and come from one call of erasableUnder');
  const refusal = chains.find(({ erasable }) => erasable.refusal)?.erasable.refusal;
  if (refusal) throw refusal;
  if (!watch) return;

  const erases = { isLive: bases.some((basis) => basis.isLive), changeBefore: watch.changeBefore };
  for await (const decisions of partsOf(await ledger.readSigned(), chains)) {
    const record: Erasure = { reason, decisions };
    const submission = { ...submissionOf({ kind: 'erasure', record }, submitter), erases };
    // A crash before the last part leaves a Decision that is closed. `erasableUnder` finds what is left of it.
    const appended = await ledger.append(submission);
    if (appended instanceof Refusal) throw appended;
    watch.passed(appended.index);
    yield { index: appended.index, record };
  }
}

/** The `decisions` of each entry. */
async function* partsOf(snapshot: Snapshot, chains: readonly Chain[]): AsyncGenerator<ErasedDecision[]> {
  // An entry that is under two of the Decisions goes with the first.
  const chosen = new Map<number, Chain>();
  for (const chain of chains) {
    for (const some of slices(chosenOf(chain.erasable), 16_384)) {
      for (const { index } of some) if (!chosen.has(index)) chosen.set(index, chain);
      if (some.length > EVENTS_AT_ONCE) await yieldToRequests();
    }
  }
  const headings = await headingsOf(snapshot, unique(chosen.values()));

  let part = new Part();
  for (const some of slices([...chosen.keys()], EVENTS_AT_ONCE)) {
    for (const event of await snapshot.eventsOrErased(some)) {
      if (isErased(event)) throw erasureOutdated('another erasure');
      const chain = chosen.get(event.entry.index) as Chain;
      const heading = headings.get(chain) as Heading;
      part.add(heading, event, chain.erasable.basis.cutoffs.get(event.entry.index));
      heading.violations = 0;
      if (!part.isFull) continue;
      yield part.decisions();
      part = new Part();
    }
    await yieldToRequests();
  }
  if (part.entries > 0) yield part.decisions();
}

/** Only what `erasableUnder` found can go, and only what nothing else depends on can stay. */
function chosenOf({ entries, basis }: Erasable): Erasable['entries'] {
  if (entries === basis.entries) return entries;
  const wanted = new Set(entries.map(({ index }) => index));
  const staying = basis.entries.find(
    ({ index, kind }) => !wanted.has(index) && (!isAction(kind) || kind === 'reservation'),
  );
  if (staying) throw erasureOutdated(`a ${staying.kind}`);
  return basis.entries.filter(({ index }) => wanted.has(index));
}

type Heading = Pick<ErasedDecision, 'index' | 'id' | 'owners' | 'violations'>;

async function headingsOf(snapshot: Snapshot, chains: readonly Chain[]): Promise<Map<Chain, Heading>> {
  const headings = new Map<Chain, Heading>();
  for (const some of slices(chains, EVENTS_AT_ONCE)) {
    const events = await snapshot.eventsOrErased(some.map(({ erasable }) => erasable.decision));
    for (const [i, chain] of some.entries()) {
      const names = await namesOf(snapshot, chain.erasable.decision, events[i]);
      headings.set(chain, { ...names, violations: chain.violations });
    }
    await yieldToRequests();
  }
  return headings;
}

async function namesOf(
  snapshot: Snapshot,
  index: number,
  event?: StoredEvent | ErasedEvent,
): Promise<Omit<Heading, 'violations'>> {
  if (event && isErased(event)) {
    const earlier = (await snapshot.erasure(event.erasure)).decisions.find((each) => each.index === index);
    if (earlier) return { index, id: earlier.id, owners: [] };
  } else if (event?.entry.kind === 'decision') {
    const { id, principal } = event.entry.record;
    const owners = unique([principal.id, principal.organization ?? principal.id]);
    return { index, id: digestOf(id), owners: owners.map(digestOf) };
  }
  throw new RangeError(`entry ${index} is not a Decision`);
}

/** One entry's worth of an erasure. */
class Part {
  entries = 0;
  private bytes = 0;
  private readonly groups: { heading: Heading; entries: ErasedEntry[]; parties?: Set<string> }[] = [];

  get isFull(): boolean {
    return this.entries >= MAX_ERASED_ENTRIES || this.bytes >= ENOUGH_BYTES;
  }

  add(heading: Heading, { entry, recordJson, header }: StoredEvent, cutoffs?: number[]): void {
    let group = this.groups.at(-1);
    if (group?.heading.index !== heading.index) {
      this.groups.push((group = { heading: { ...heading }, entries: [], parties: new Set() }));
      this.bytes += DECISION_BYTES;
    }
    group.entries.push({
      index: entry.index,
      kind: entry.kind as ErasedEntry['kind'],
      id: digestOf(idOf(entry)),
      digest: digestOfBytes(recordJson),
      ...(cutoffs && { cutoffs }),
      ...(header.feed && { feedItem: digestOf(header.feed) }),
    });
    this.entries++;
    this.bytes += ENTRY_BYTES;

    const named = entry.kind === 'mandate' ? [entry.record.subject, ...entry.record.audience] : [];
    // Only a Mandate from before lists were limited can have so many.
    if (named.length > MAX_PARTIES) group.parties = undefined;
    const { parties } = group;
    for (const party of [partyOf(entry) ?? [], named].flat())
      if (parties && parties.size < parties.add(party).size) this.bytes += PARTY_BYTES;
  }

  decisions(): ErasedDecision[] {
    return this.groups.map(({ heading, entries, parties }) => ({
      ...heading,
      ...(parties && { parties: [...parties].map(digestOf).sort() }),
      entries,
    }));
  }
}
