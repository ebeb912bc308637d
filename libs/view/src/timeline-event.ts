import type { ExtensionRecord } from '#hacp';
import { applies, cutoffOf, type ActionSummary, type Entry, type Standing } from '#rules';
import type { Trail } from './action-trail.js';
import type { ShownFinding } from './finding-list.js';
import type { State } from './parts.js';
import { labelOfExtension } from './trail-words.js';

interface Logged {
  index: number;
  id: string;
  /** When it was decided or takes effect, as the record itself claims. */
  at: string;
  recordedAt: string;
}

/** A Receipt, or one of an action's other records, which have no verdict. */
export interface ActionEvent extends Logged {
  about: ActionSummary;
  reasonCodes: readonly string[];
  /** For a reservation, an outcome or a review: the record itself. */
  extension?: ExtensionRecord;
  /** For a Receipt or an envelope: what became of the action. */
  trail?: Trail;
  /** Why the row says less than it seems to. */
  caveat?: string;
  /** Absent if it is not known whether there are any. */
  findings?: readonly Pick<ShownFinding, 'code' | 'severity'>[];
}

/** A revocation, a key's compromise or a party's revocation. */
export interface CutoffEvent extends Logged {
  state: State;
  /** What it ends. */
  target: { kind: 'authority' | 'key' | 'party'; id: string };
  /** Absent for the operator. */
  issuer?: string;
  reason: string;
  /** Why it ends nothing now. */
  caveat?: string;
}

export type TimelineEvent = ActionEvent | CutoffEvent;

/** An ALLOW is green only if it was judged, and nothing was found. */
export function stateOfAction({ about: { verdict }, findings, extension }: ActionEvent): State {
  const label = extension ? labelOfExtension(extension) : (verdict?.toLowerCase() ?? 'envelope');
  if (findings?.some(({ severity }) => severity === 'violation'))
    return { tone: 'bad', label: `${label}, in violation` };
  if (verdict !== 'ALLOW') return { tone: verdict === 'REVIEW' ? 'unsure' : 'plain', label };
  if (!findings) return { tone: 'plain', label: 'allow, not judged' };
  return findings.length > 0 ? { tone: 'unsure', label: 'allow, with a notice' } : { tone: 'good', label };
}

/** The event for an entry that can end a chain, as it stands at `now`. */
export function cutoffEventOf(
  entry: Entry,
  now: number,
  standing: Standing = 'pending',
): CutoffEvent | undefined {
  const cutoff = cutoffOf(entry);
  if (!cutoff || !('reason' in entry.record)) return undefined;
  const { index, recordedAt, effectiveAt: at } = cutoff;
  const event = { index, recordedAt, at, id: '', reason: String(entry.record.reason) };
  const ending = (label: string): Pick<CutoffEvent, 'state' | 'caveat'> =>
    applies(cutoff, { now })
      ? { state: { tone: 'bad', label } }
      : { state: { tone: 'unsure', label: 'scheduled revocation' }, caveat: 'It is not in force yet.' };

  if (cutoff.cause === 'key-compromise')
    return { ...event, ...ending('key compromised'), target: { kind: 'key', id: cutoff.verificationMethod } };
  if (cutoff.cause === 'party-revocation')
    return { ...event, ...ending('party revoked'), target: { kind: 'party', id: cutoff.party } };
  return {
    ...event,
    ...(standing === 'effective' ? ending('revocation') : WITHOUT_EFFECT[standing]),
    id: cutoff.id,
    issuer: cutoff.issuer,
    target: { kind: 'authority', id: cutoff.objectRef },
  };
}

const WITHOUT_EFFECT = {
  void: {
    state: { tone: 'plain', label: 'void revocation' },
    caveat: 'It ends nothing: its issuer may not revoke this.',
  },
  pending: {
    state: { tone: 'unsure', label: 'pending revocation' },
    caveat: 'Whether its issuer may revoke this depends on records that are missing.',
  },
} as const;
