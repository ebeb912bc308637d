import { quote, Refusal } from '#hacp';
import {
  isAction,
  isSigned,
  PackedJson,
  receiversOf,
  selectableOf,
  selects,
  type ActionContext,
  type Entry,
  type FindLink,
  type Selectable,
} from '#rules';
import type { BundleStatement, EntryLine } from './bundle-format.js';
import type { ActionLine } from './bundle-order.js';
import { BundleQuery } from './record-query.js';
import { formatTooNew } from './too-new.js';

type Query = BundleStatement['query'];

/** The members of a query that leave something out, as pairs. */
export const limitsOf = ({ clock, disclose, ...limits }: Query): [string, unknown][] =>
  Object.entries(limits);

/**
 * Works out what a bundle covers. The ledger marks what is selected and leaves out bodies, but that is accepted only
 * where the signed query allows it. The query is on the last line, so unselected entries are remembered until then.
 */
export class BundleScope {
  selected = 0;
  withheld = 0;
  withheldCoop = 0;
  private entries = 0;
  private firstWithheld?: number;
  private judgesEveryAction = true;
  /** There may be one for each Receipt, so they are kept packed. */
  private readonly unselected = new PackedJson();
  /** An unselected envelope whose other entries are still being read. The filter `receiver` selects it by those. */
  private pending?: { line: ActionLine; receivers: Set<string> };

  line({ leaf: { kind }, selected, body }: EntryLine): void {
    this.entries++;
    if (selected) this.selected++;
    else if (isAction(kind)) this.judgesEveryAction = false;
    if (body) return;
    this.withheld++;
    if (kind === 'coop') this.withheldCoop++;
  }

  /** Call it after the last line. An entry that is erased is not withheld. */
  excuse({ erased, firstWithheld }: { erased: number; firstWithheld?: number }): void {
    this.withheld -= erased;
    this.firstWithheld = firstWithheld;
  }

  action(line: ActionLine, envelope?: ActionLine): void {
    const { entry, selected } = line;
    if (!envelope) this.closeEnvelope();
    if (entry.kind !== 'action-envelope') {
      for (const receiver of receiversOf(entry)) this.pending?.receivers.add(receiver);
      const answered = envelope?.entry.kind === 'action-envelope' ? envelope.entry.record : undefined;
      if (!selected) this.notSelected(entry, { envelope: answered });
    } else if (!selected) {
      this.pending = { line, receivers: new Set() };
    }
  }

  notSelected(entry: Entry, context?: ActionContext): void {
    if (isSigned(entry)) this.unselected.push(pack(entry.index, selectableOf(entry, context)));
  }

  /** Whether every entry of the log is here and judged, so that nothing can have been left out. */
  isWholeLog(size: number): boolean {
    return this.entries === size && this.firstWithheld === undefined && this.judgesEveryAction;
  }

  check(query: Query, size: number, find: FindLink): void {
    const unknown = Object.keys(query).find(
      (name) => name !== 'parties' && !Object.hasOwn(BundleQuery.shape, name),
    );
    if (unknown !== undefined) throw formatTooNew(`a bundle with the filter ${quote(unknown)}`);
    if (this.entries < size && limitsOf(query).length === 0)
      throw incomplete(`it claims the whole log, and holds ${this.entries} of ${size} entries`);
    if (this.firstWithheld !== undefined && !query.parties)
      throw incomplete(
        `entry ${this.firstWithheld} has no body, no later erasure names it, and only a party-limited bundle may withhold one`,
      );
    this.closeEnvelope();
    for (let position = 0; position < this.unselected.size; position++) {
      const entry = unpack(this.unselected.at(position));
      if (selects(query, entry, find))
        throw incomplete(`entry ${entry.index} matches the bundle's query, and is not selected`);
    }
  }

  private closeEnvelope(): void {
    const { line, receivers = [] } = this.pending ?? {};
    if (line) this.notSelected(line.entry, { digest: line.actionDigest, receivers: [...receivers] });
    this.pending = undefined;
  }
}

const pack = (
  index: number,
  { id, kind, verdict, refs, parties, recorded, claimed, action }: Selectable,
): string => JSON.stringify([index, id, kind, recorded, claimed, verdict, refs, parties, action]);

/** JSON writes `undefined` and `NaN` as `null`. */
type Packed = [
  number,
  string,
  string,
  number | null,
  number | null,
  string | null,
  string[],
  string[],
  Selectable['action'] | null,
];

function unpack(json: string): Selectable & { index: number } {
  const [index, id, kind, recorded, claimed, verdict, refs, parties, action] = JSON.parse(json) as Packed;
  return {
    index,
    id,
    kind,
    recorded: recorded ?? NaN,
    claimed: claimed ?? NaN,
    verdict: verdict ?? undefined,
    refs,
    parties,
    action: action ?? undefined,
  };
}

const incomplete = (why: string): Refusal => new Refusal('BUNDLE_INCOMPLETE', why);
