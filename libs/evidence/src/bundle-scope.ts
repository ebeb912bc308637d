import { quote, Refusal } from '#hacp';
import {
  isAction,
  isHacp,
  PackedJson,
  selectableOf,
  selects,
  type Entry,
  type FindLink,
  type Selectable,
} from '#rules';
import type { BundleStatement, EntryLine } from './bundle-format.js';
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

  line({ index, leaf: { kind }, selected, body }: EntryLine): void {
    this.entries++;
    if (selected) this.selected++;
    else if (isAction(kind)) this.judgesEveryAction = false;
    if (body) return;
    this.withheld++;
    if (kind === 'coop') this.withheldCoop++;
    else this.firstWithheld ??= index;
  }

  notSelected(entry: Entry, envelopeRef?: string): void {
    if (isHacp(entry)) this.unselected.push(pack(entry.index, selectableOf(entry, envelopeRef)));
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
        `entry ${this.firstWithheld} has no body, and only a party-limited bundle may withhold one`,
      );
    for (let position = 0; position < this.unselected.size; position++) {
      const entry = unpack(this.unselected.at(position));
      if (selects(query, entry, find))
        throw incomplete(`entry ${entry.index} matches the bundle's query, and is not selected`);
    }
  }
}

const pack = (index: number, { id, kind, verdict, refs, parties, recorded, claimed }: Selectable): string =>
  JSON.stringify([index, id, kind, recorded, claimed, verdict, refs, parties]);

/** JSON writes `undefined` and `NaN` as `null`. */
type Packed = [number, string, string, number | null, number | null, string | null, string[], string[]];

function unpack(json: string): Selectable & { index: number } {
  const [index, id, kind, recorded, claimed, verdict, refs, parties] = JSON.parse(json) as Packed;
  return {
    index,
    id,
    kind,
    recorded: recorded ?? NaN,
    claimed: claimed ?? NaN,
    verdict: verdict ?? undefined,
    refs,
    parties,
  };
}

const incomplete = (why: string): Refusal => new Refusal('BUNDLE_INCOMPLETE', why);
