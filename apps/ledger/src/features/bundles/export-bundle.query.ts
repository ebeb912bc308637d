import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { BundleLine, BundleQuery, EntryLine } from '#evidence';
import { groupBy, unique } from '#rules';
import { requireRole, type Caller } from '#service';
import { slices } from '#sql';
import { hidesSuperseders, Reader } from '../../access/index.js';
import {
  keyFromText,
  keyText,
  Ledger,
  type ConfirmedView,
  type EntryRow,
  type Snapshot,
} from '../../core/index.js';
import { Interactions, Sessions } from '../coop/index.js';
import { Statuses } from '../status/index.js';
import { Witnesses } from '../transparency/index.js';
import { BundleContents } from './bundle-contents.js';
import { IndexSet } from './index-set.js';

const ENTRIES_AT_ONCE = 64;
const LINES_AT_ONCE = 32;

export class ExportBundle extends Query<AsyncIterable<string>> {
  constructor(
    readonly query: BundleQuery,
    readonly caller: Caller,
    readonly signal?: AbortSignal,
  ) {
    super();
  }
}

@QueryHandler(ExportBundle)
export class ExportBundleHandler implements IQueryHandler<ExportBundle> {
  constructor(
    private readonly ledger: Ledger,
    private readonly statuses: Statuses,
    private readonly witnesses: Witnesses,
    private readonly sessions: Sessions,
    private readonly interactions: Interactions,
  ) {}

  execute({ query, caller, signal }: ExportBundle): Promise<AsyncIterable<string>> {
    const { parties } = caller;
    if (query.disclose) requireRole(caller, 'disclose');
    return this.ledger.read(async (view) => {
      const signer = this.ledger.sign(view);
      const { snapshot } = view;
      const reader = await Reader.of(snapshot, parties, signal);
      const threads = this.interactions.threadsIn(snapshot, caller, signal);
      const contents = await BundleContents.of(reader, query, async (cited) =>
        query.disclose
          ? [...(await threads.questionsOf(cited)), ...(await threads.preemptionsOf(cited)).values()]
          : [],
      );
      const clock = query.clock ?? ((query.from ?? query.to) ? 'recorded' : undefined);
      const applied = { ...query, clock, parties: parties && [...parties] };
      return signer.bundle(this.lines(view, reader, contents, query.disclose && caller), applied);
    });
  }

  /** In the order that lets a verifier stream: keys and chains, their status, then each action. */
  private async *lines(
    view: ConfirmedView,
    reader: Reader,
    contents: BundleContents,
    discloseTo?: Caller,
  ): AsyncGenerator<BundleLine[]> {
    const { snapshot, now } = view;
    const witnessed = await this.witnesses.covering(snapshot);
    yield [
      {
        type: 'checkpoint',
        checkpoint: snapshot.checkpoint.note,
        witnessed: witnessed.length > 0 ? witnessed : undefined,
        ...snapshot.keys.listed,
      },
    ];
    for (const indexes of contents.authority.slices(ENTRIES_AT_ONCE))
      yield* inSteps(await this.entryLines(reader, contents, indexes, discloseTo), reader);
    for (const indexes of contents.links.slices(LINES_AT_ONCE)) {
      const at = new Date(now).toISOString();
      const links = await snapshot.facts.linksBy('idx', indexes);
      const ids = links.sort((a, b) => a.index - b.index).map(({ id }) => id);
      const chainOf = await reader.chains(ids);
      yield await this.statuses.sign(
        view,
        ids.map((id) => ({
          id,
          at,
          withCutoffs: reader.isLimited,
          withoutSuperseders: hidesSuperseders(reader, chainOf(id)),
        })),
      );
      await reader.pause();
    }
    const sent = new IndexSet(snapshot.size);
    for (const some of contents.activity.slices(128)) {
      await reader.pause();
      const related = await byAction(
        snapshot,
        some.filter((index) => !sent.has(index)),
      );
      const due = related.filter((index) => contents.activity.has(index) && sent.add(index));
      for (const indexes of slices(due, ENTRIES_AT_ONCE))
        yield* inSteps(await this.entryLines(reader, contents, indexes), reader);
    }
  }

  private async entryLines(
    reader: Reader,
    { selected, withheld }: BundleContents,
    indexes: number[],
    discloseTo?: Caller,
  ): Promise<EntryLine[]> {
    await reader.pause();
    const { snapshot } = reader;
    const events = await snapshot.provenEvents(indexes);
    const disclosed = discloseTo && (await this.sessions.decrypt(snapshot, events, discloseTo));
    return events.map(({ entry: { index, kind, record }, leaf, inclusion, ...event }) => {
      const shown =
        kind === 'coop' ? disclosed?.get(index) : withheld.has(index) ? undefined : { ...event, record };
      const body = shown && { record: shown.record, submitter: shown.submitter, salt: shown.salt };
      return { type: 'entry', index, leaf, inclusion, selected: selected.has(index), body };
    });
  }
}

/** Writing a line costs more than reading its entry, so lines are handed on a few at a time. */
async function* inSteps(lines: BundleLine[], reader: Reader): AsyncGenerator<BundleLine[]> {
  for (const some of slices(lines, LINES_AT_ONCE)) {
    await reader.pause();
    yield some;
  }
}

/** These entries and all others about the same actions: each envelope, followed by its extension records and then its Receipts. */
async function byAction(snapshot: Snapshot, indexes: number[]): Promise<number[]> {
  const search = await snapshot.search();
  const actionOf = ({ action, digest }: EntryRow) => keyText(action ?? digest);
  const inOrder = (rows: EntryRow[]) => rows.sort((a, b) => a.idx - b.idx);
  const actions = unique(inOrder(await snapshot.facts.entries(indexes)).map(actionOf));
  const envelopes = (await search.lookUp('digest', actions.map(keyFromText))).filter(
    ({ kind }) => kind === 'action-envelope',
  );
  const others = inOrder(await search.lookUp('action', actions.map(keyFromText)));
  const byKind = groupBy(others, ({ kind }) => (kind === 'receipt' ? 'receipt' : 'extension'));
  const groups = groupBy(
    [...inOrder(envelopes), ...byKind.of('extension'), ...byKind.of('receipt')],
    actionOf,
  );
  return actions.flatMap((action) => groups.of(action).map(({ idx }) => idx));
}
