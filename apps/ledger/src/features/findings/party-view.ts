import type { FindingQuery } from '#api';
import { ACTOR_VALUES, isAction, unique } from '#rules';
import type { Caller } from '#service';
import { partiesSearching, type Reader } from '../../access/index.js';
import type { EntryRow } from '../../core/index.js';
import type { Sessions } from '../coop/index.js';
import { termOf, toldOf, type ParsedRow } from './stored-finding.js';

/** Who asks for findings, and what tells which Co-Op sessions are theirs. */
export interface Viewer {
  caller: Caller;
  sessions: Sessions;
}

export const viewerOf = (caller: Caller, { principal }: FindingQuery, sessions: Sessions): Viewer => ({
  caller: { ...caller, parties: partiesSearching(caller, principal) },
  sessions,
});

/**
 * What a party-limited reader sees of the findings, which are judged on the whole log. Anyone can sign a Receipt that
 * names another's Mandate, so being allowed to read the Receipt is not enough.
 */
export class PartyView {
  constructor(
    private readonly reader: Reader,
    private readonly viewer: Viewer,
    private readonly query: FindingQuery,
  ) {}

  /**
   * A finding is shown if the reader may read its entry and its whole chain. One about a Decision or Mandate, or under an
   * incomplete chain, is shown only to the Decision's owners. If it tells of a hidden entry, only its code is shown.
   * Anyone can cite any Co-Op entry, and there the code is the secret, so the session must be the reader's too.
   */
  async shown(rows: readonly ParsedRow[]): Promise<ParsedRow[]> {
    const { reader } = this;
    const { caller, sessions } = this.viewer;
    const ownSessions = await sessions.ownedBy(
      unique(rows.flatMap(({ finding }) => sessionsOf(finding))),
      caller,
    );
    const mentioned = rows.flatMap((row) => [row.index, ...row.finding.chain, ...toldOf(row)]);
    const visible = new Map(
      (await reader.lookUp('idx', unique(mentioned))).visible.map((row) => [row.idx, row]),
    );
    const isVisible = (index: number) => visible.has(index);

    const subjects = unique(rows.flatMap(({ index }) => visible.get(index) ?? []));
    const { confirm = (all: EntryRow[]) => Promise.resolve(all) } = reader.searchFor(this.query);
    const matching = new Set(await confirm(subjects));
    const owned = new Set(
      await reader.leading([...matching], (entry, find) =>
        ACTOR_VALUES.principal(entry, find).some((owner) => caller.parties?.includes(owner)),
      ),
    );

    return rows.flatMap((row) => {
      const { chain, isWhole, envelope } = row.finding;
      if (!sessionsOf(row.finding).every((session) => ownSessions.includes(session))) return [];
      const subject = visible.get(row.index);
      if (row.finding.erasure !== undefined && wasOwned(row, caller)) return [row];
      if (!subject || !matching.has(subject) || !chain.every(isVisible)) return [];
      // Otherwise it would tell which Mandate a hidden envelope names.
      if (!isWhole && envelope !== undefined && !isVisible(envelope)) return [];
      if (!owned.has(subject) && !(isWhole && isAction(subject.kind))) return [];
      return [toldOf(row).every(isVisible) ? row : redacted(row, isVisible)];
    });
  }
}

/** With a chain erased, nothing shows any more who held it or was in its audience. Its owners are among an item's terms. */
const wasOwned = ({ terms, finding }: ParsedRow, { parties = [] }: Caller): boolean =>
  !finding.hasTwoChains && parties.some((party) => terms.includes(termOf('principal', party)));

const sessionsOf = ({ session, otherSessions = [] }: ParsedRow['finding']): string[] =>
  session === undefined ? [] : [session, ...otherSessions];

function redacted(row: ParsedRow, isVisible: (index: number) => boolean): ParsedRow {
  const { code, envelope, about } = row.finding;
  const { principal, receiver, verdict, decisionId, mandateId } = about;
  const finding = {
    ...row.finding,
    related: [],
    message: `The ledger found ${code}. The details name records that this token may not read.`,
    about:
      envelope === undefined || isVisible(envelope)
        ? about
        : { principal, receiver, verdict, decisionId, mandateId },
  };
  return { ...row, finding };
}
