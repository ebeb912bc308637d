import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { BundleLine, BundleQuery, EntryLine } from '#evidence';
import { Refusal } from '#hacp';
import { groupBy, unique } from '#rules';
import { requireRole, type Caller } from '#service';
import { slices } from '#sql';
import { hidesSuperseders, Reader } from '../../access/index.js';
import {
  indexOfEvent,
  isErased,
  keyFromText,
  keyText,
  Ledger,
  type ConfirmedView,
  type EntryRow,
  type Snapshot,
  type StoredEvent,
} from '../../core/index.js';
import { Interactions, Sessions } from '../coop/index.js';
import { Statuses } from '../status/index.js';
import { Witnesses } from '../transparency/index.js';
import { BundleContents } from './bundle-contents.js';
import { ErasedChainCache } from './erased-chain-cache.js';
import { erasedMatches } from './erased-matches.js';
import { ErasureGuard, erasureUnderWay } from './erasure-guard.js';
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
    private readonly erased: ErasedChainCache,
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
      ).catch((error: unknown) => {
        throw error instanceof Refusal && error.code === 'ERASED' ? erasureUnderWay() : error;
      });
      await this.addErasures(reader, contents, query, parties);
      const guard = new ErasureGuard(this.ledger, snapshot, contents);
      await guard.pass();
      const clock = query.clock ?? ((query.from ?? query.to) ? 'recorded' : undefined);
      const applied = { ...query, clock, parties: parties && [...parties] };
      return signer.bundle(this.lines(view, reader, contents, guard, query.disclose && caller), applied);
    });
  }

  /** Makes a bundle own up to the erasures that may have taken its matches, and explain the chains that they have cut. */
  private async addErasures(
    reader: Reader,
    contents: BundleContents,
    query: BundleQuery,
    parties?: readonly string[],
  ): Promise<void> {
    const { size } = reader.snapshot;
    // An erasure takes rows from under any view, so one that was logged meanwhile may have hidden matches.
    const matches = await this.ledger.read(async ({ snapshot }) =>
      snapshot.erasures.last === 0
        ? []
        : erasedMatches(this.erased, await Reader.of(snapshot, parties), query, parties),
    );
    if (matches.some(({ erasures }) => erasures.some((index) => index >= size))) throw erasureUnderWay();
    contents.addErasures(matches, { selected: true });
    if (contents.closed.size === 0) return;
    // Without the erasure's body, a verifier would judge what is left of the chain as if it were all.
    if (reader.isLimited) throw erasureUnderWay();
    await this.erased.extendTo(reader.snapshot);
    const closed = [...contents.closed].flatMap((index) => this.erased.chains.get(index) ?? []);
    contents.addErasures(closed, { selected: false });
  }

  /** In the order that lets a verifier stream: keys and chains, their status, then each action. */
  private async *lines(
    view: ConfirmedView,
    reader: Reader,
    contents: BundleContents,
    guard: ErasureGuard,
    discloseTo?: Caller,
  ): AsyncGenerator<BundleLine[]> {
    const { snapshot, now } = view;
    /** Writing a line costs more than reading its entry, so lines are handed on a few at a time. */
    async function* inSteps(lines: EntryLine[]): AsyncGenerator<BundleLine[]> {
      for (const some of slices(lines, LINES_AT_ONCE)) {
        await reader.pause();
        await guard.pass(some.flatMap(({ index }) => (contents.links.has(index) ? [] : index)));
        yield some;
      }
    }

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
      yield* inSteps(await this.entryLines(reader, contents, indexes, discloseTo));
    for (const indexes of contents.links.slices(LINES_AT_ONCE)) {
      const at = new Date(now).toISOString();
      const links = await snapshot.facts.linksBy('idx', indexes);
      const ids = links.sort((a, b) => a.index - b.index).map(({ id }) => id);
      const chainOf = await reader.chains(ids);
      const statuses = await this.statuses.sign(
        view,
        ids.map((id) => ({
          id,
          at,
          withCutoffs: reader.isLimited,
          withoutSuperseders: hidesSuperseders(reader, chainOf(id)),
        })),
      );
      await guard.pass(indexes);
      yield statuses;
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
        yield* inSteps(await this.entryLines(reader, contents, indexes));
    }
    await guard.pass();
  }

  private async entryLines(
    reader: Reader,
    { selected, withheld }: BundleContents,
    indexes: number[],
    discloseTo?: Caller,
  ): Promise<EntryLine[]> {
    await reader.pause();
    const { snapshot } = reader;
    const events = await snapshot.provenOrErased(indexes);
    const left = events.flatMap((event) => (isErased(event) ? [] : event));
    const disclosed = discloseTo && (await this.sessions.decrypt(snapshot, left, discloseTo));
    const bodyOf = ({ entry: { index, kind, record }, submitter, salt }: StoredEvent) => {
      const shown =
        kind === 'coop'
          ? disclosed?.get(index)
          : withheld.has(index)
            ? undefined
            : { record, submitter, salt };
      return shown && { record: shown.record, submitter: shown.submitter, salt: shown.salt };
    };
    return events.map((event) => {
      const [index, { leaf, inclusion }] = [indexOfEvent(event), event];
      const body = isErased(event) ? undefined : bodyOf(event);
      return { type: 'entry', index, leaf, inclusion, selected: selected.has(index), body };
    });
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
