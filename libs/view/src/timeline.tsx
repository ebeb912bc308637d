import type { Entry, Standing } from '#rules';
import { Badge, Table, Time } from './parts.js';

export interface TimelineEvent {
  index: number;
  isReceipt: boolean;
  state: string;
  /** When it was decided or took effect, as the record itself claims. */
  at: string;
  recordedAt: string;
  id: string;
  by: string;
  about: string;
  words: string;
}

/** The row for a Receipt, a revocation, a key's compromise or a party's revocation. A revocation that is not effective says so. */
export function eventOf(entry: Entry, standing: Standing = 'pending'): TimelineEvent | undefined {
  const { index, recordedAt } = entry;
  if (entry.kind === 'receipt') {
    const { id, verdict, evaluatedAt, verifier, mandateRef, reasonCodes } = entry.record;
    return {
      index,
      recordedAt,
      isReceipt: true,
      id,
      state: verdict,
      at: evaluatedAt,
      by: verifier,
      about: mandateRef,
      words: verdict === 'ALLOW' ? '' : reasonCodes.join(', '),
    };
  }
  const ending = ({ effectiveAt, reason }: { effectiveAt: string; reason: string }) => ({
    index,
    recordedAt,
    isReceipt: false,
    at: effectiveAt,
    words: reason,
    id: '',
    by: 'the operator',
  });
  if (entry.kind === 'revocation') {
    const { id, issuer, objectRef } = entry.record;
    const state = standing === 'effective' ? 'REVOCATION' : `${standing} revocation`;
    return { ...ending(entry.record), id, by: issuer, about: objectRef, state };
  }
  if (entry.kind === 'party-revocation')
    return { ...ending(entry.record), about: entry.record.party, state: 'REVOCATION' };
  if (entry.kind !== 'key-change' || entry.record.change !== 'compromised') return undefined;
  return { ...ending(entry.record), about: entry.record.verificationMethod, state: 'COMPROMISED' };
}

/** Newest first, by the time that each event claims. */
export const Timeline = ({ events }: { events: TimelineEvent[] }) => (
  <Table columns={['Event', 'Effective (UTC)', 'Recorded (UTC)', 'By whom, and about what', 'Entry']}>
    {events
      .toSorted((a, b) => Date.parse(b.at) - Date.parse(a.at) || b.index - a.index)
      .map((event) => (
        <tr key={event.index} class={event.isReceipt ? '' : 'cutoff'}>
          <td>
            <Badge state={event.state} />
          </td>
          <td>
            <Time at={event.at} />
          </td>
          <td>
            <Time at={event.recordedAt} />
          </td>
          <td>
            <div class="words">
              {event.by}
              {event.words && (
                <>
                  : <em>{event.words}</em>
                </>
              )}
            </div>
            <code>
              {event.id && `${event.id} on `}
              {event.about}
            </code>
          </td>
          <td class="figure">{event.index}</td>
        </tr>
      ))}
  </Table>
);
