import { cut, type ActionEnvelope } from '#hacp';
import {
  ACTOR_VALUES,
  decisionIdOf,
  isWhole,
  LIMITS,
  linksOf,
  selectableOf,
  unique,
  type ActionSummary,
  type AuditFacts,
  type Entry,
  type FindLink,
  type Finding,
} from '#rules';
import { ANY_TERM, INDEXED_FILTERS, termOf, type StoredFinding } from '../stored-finding.js';

/** A finding as it stands now, before it is compared with what is stored. */
export interface Draft {
  isViolation: boolean;
  terms: string[];
  finding: Omit<StoredFinding, 'state' | 'changedAt' | 'restates'>;
}

/** The entry that some findings are about. */
export interface Subject {
  entry: Entry;
  /** The Decision or Mandate that it is, or is judged under. */
  ref: string;
  about: ActionSummary;
  envelope?: ActionEnvelope;
  envelopeIndex?: number;
}

/** A finding, with the log indexes of the entries that it tells of beyond its subject's chain and envelope. */
export type Quoting = Finding & Partial<Pick<StoredFinding, 'quotes' | 'session' | 'otherSessions'>>;

/** An entry may have several of these, each about the last of its `related` ids. */
const ONE_FOR_EACH = [
  'SUPERSEDED_DECISION',
  'EVIDENCE_WAS_REJECTION',
  'EVIDENCE_NOT_DISCLOSED',
  'EVIDENCE_NOT_AN_ACCEPTANCE',
  'EVIDENCE_TERMS_DIFFER',
];

export function draftsOf(
  findings: readonly Quoting[],
  subject: Subject,
  facts: Pick<AuditFacts, 'chain'> & { find: FindLink },
): Draft[] {
  const selectable = selectableOf(subject.entry, { envelope: subject.envelope, digest: '' });
  const decisions = selectable.refs.flatMap((ref) => facts.find(ref) ?? []).map(decisionIdOf);
  const filterTerms = INDEXED_FILTERS.flatMap((filter) =>
    (filter === 'decision'
      ? [...decisions, ...selectable.refs]
      : ACTOR_VALUES[filter](selectable, facts.find)
    ).map((value) => termOf(filter, value)),
  );
  const terms = unique([ANY_TERM, ...filterTerms]);
  const chain = facts.chain(subject.ref);
  const { recorded, claimed } = selectable;
  const [about, envelope] = [bounded(subject.about), subject.envelopeIndex];
  const links = linksOf(chain).map(({ entry }) => entry.index);
  const hasTwoChains = unique(decisions).length > 1 || chain.decisions.length > 1 || undefined;
  const seen = new Map<string, number>();
  return findings.map(
    ({ code, severity, recordId, related, message, quotes = [], session, otherSessions }) => {
      const earlier = seen.get(code) ?? 0;
      seen.set(code, earlier + 1);
      const variant = ONE_FOR_EACH.includes(code)
        ? related.at(-1)
        : earlier > 0
          ? String(earlier)
          : undefined;
      return {
        isViolation: severity === 'violation',
        terms,
        finding: {
          code,
          variant,
          recordId,
          related,
          message,
          quotes,
          session,
          otherSessions,
          about,
          recorded,
          claimed,
          chain: links,
          isWhole: isWhole(chain),
          envelope,
          hasTwoChains,
        },
      };
    },
  );
}

/** An action's type, target and currency may have any length. */
function bounded(about: ActionSummary): ActionSummary {
  if (Object.values(about).every((value = '') => value.length <= LIMITS.idBytes)) return about;
  return Object.fromEntries(
    Object.entries(about).map(([name, value]) => [name, value && cut(value, LIMITS.idBytes)]),
  );
}
