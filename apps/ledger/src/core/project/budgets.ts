import { LRUCache } from 'lru-cache';
import {
  digestOfBytes,
  isExtensionType,
  totalsIn,
  type ActionEnvelope,
  type Decision,
  type Mandate,
} from '#hacp';
import {
  applyReservation,
  type BudgetFacts,
  canAuthorize,
  definitionOf,
  emptyLogState,
  factName,
  sumsRefundedBy,
  type CountedLink,
} from '#kinds';
import { isExtension, linksOf, walkChain } from '#rules';
import { slices } from '#sql';
import { corrupt, readModelsDamaged } from '../format/damage.js';
import { indexOfEvent, isErased, withBody, type ErasedEvent } from '../format/erased.js';
import type { StoredEvent } from '../format/event.js';
import { budgetRowsOf, type BudgetRow } from '../read-model/budget-rows.js';
import type { Sources } from '../read-model/log-view.js';
import { StoredRun } from './stored-run.js';

/** What a reservation is counted from. */
interface Reserving {
  envelope: ActionEnvelope;
  links: CountedLink[];
}

/** Works out the budget facts of stored batches, as the sequencer that wrote them did. */
export class BudgetProjection {
  /** By index. A logged record never changes. */
  private readonly counted = new LRUCache<number, CountedLink>({ maxSize: 4 * 1024 * 1024 });

  constructor(private readonly sources: Sources) {}

  /** `events` are whole batches, and the read models hold all that comes before them. */
  async rowsOf(events: readonly (StoredEvent | ErasedEvent)[]): Promise<BudgetRow[]> {
    if (!events.some(({ leaf }) => isExtensionType(leaf.kind))) return [];
    const run = new StoredRun(events, this.sources);
    const reserving = await this.reservingIn(run);
    const log = { ...emptyLogState(), budgets: await factsFor(run, reserving) };

    const rows: BudgetRow[] = [];
    let lastExtension: number | undefined;
    for (const event of events) {
      const entry = isErased(event) ? undefined : event.entry;
      const reserved = entry && reserving.get(entry.index);
      if (entry?.kind === 'reservation' && reserved)
        applyReservation(log.budgets, entry.record, entry.index, reserved);
      else if (entry && isExtension(entry)) definitionOf(entry).evolve?.(log, entry.record, entry.index);
      if (isExtensionType(event.leaf.kind)) lastExtension = indexOfEvent(event);
      if (!event.header.seal) continue;
      rows.push(...budgetRowsOf(log.budgets, lastExtension));
      lastExtension = undefined;
    }
    return rows;
  }

  /** By the index of each reservation. */
  private async reservingIn(run: StoredRun): Promise<Map<number, Reserving>> {
    const envelopes = await envelopesIn(run);
    const find = await run.ancestry([...envelopes.values()].map(({ mandateRef }) => mandateRef));
    const reserving = new Map<number, Reserving>();
    for (const [index, envelope] of envelopes) {
      const chain = walkChain(envelope.mandateRef, find);
      if (!canAuthorize(chain))
        throw readModelsDamaged(`lack the chain of the reservation at entry ${index}`);
      const links: CountedLink[] = [];
      for (const link of linksOf(chain))
        links.push(this.counted.get(link.index) ?? (await this.count(run, link.index)));
      reserving.set(index, { envelope, links });
    }
    return reserving;
  }

  private async count(run: StoredRun, index: number): Promise<CountedLink> {
    const [event] = await run.read([index]);
    const { constraints } = (event && withBody(event).entry.record) as Decision | Mandate;
    const link = {
      index,
      constraints: Object.fromEntries(totalsIn(constraints).map((name) => [name, constraints[name]])),
    };
    this.counted.set(index, link, { size: 100 + JSON.stringify(link).length });
    return link;
  }
}

/** The envelope of each reservation, by the reservation's index. The header says where it is, and the digest confirms that. */
async function envelopesIn(run: StoredRun): Promise<Map<number, ActionEnvelope>> {
  const reservations = run.events.flatMap(({ entry, header }) =>
    entry.kind === 'reservation' ? [{ ...entry, at: header.envelope ?? entry.index - 1 }] : [],
  );
  const envelopes = new Map<number, ActionEnvelope>();
  for (const some of slices(reservations, 64)) {
    const events = await run.read(some.map(({ at }) => at));
    for (const [i, { index, record }] of some.entries()) {
      const event = events[i] && withBody(events[i]);
      if (event?.entry.kind !== 'action-envelope' || digestOfBytes(event.recordJson) !== record.actionDigest)
        throw corrupt(index, 'is a reservation that does not lead to its envelope');
      envelopes.set(index, event.entry.record);
    }
  }
  return envelopes;
}

async function factsFor(
  { events, before }: StoredRun,
  reserving: Map<number, Reserving>,
): Promise<BudgetFacts> {
  const entries = events.map(({ entry }) => entry).filter(isExtension);
  const facts = await before.budgetFacts([
    ...entries.flatMap((entry) => definitionOf(entry).needs(entry.record).budgetFacts ?? []),
    ...[...reserving.values()].flatMap(({ links }) => links.map(({ index }) => factName.used(index))),
  ]);
  const refunded = entries.flatMap((entry) =>
    entry.kind === 'outcome' ? sumsRefundedBy(facts, entry.record) : [],
  );
  return before.budgetFacts(refunded, facts);
}
