import type { ExtensionRecord } from '#hacp';
import type { Trail } from './action-trail.js';
import { Name } from './names.js';
import { Facts, Time, type Fact } from './parts.js';
import { inWords, legible, number } from './words.js';

const OUTCOMES = {
  SUCCEEDED: 'succeeded',
  FAILED: 'failed, with no effect',
  UNKNOWN: 'unknown: it may have run',
};

/** An action's review, reservation and outcome, on its own row. */
export function TrailWords({
  review,
  reservation,
  outcome,
  finalAmount,
  receiver,
}: Trail & { receiver?: string }) {
  if (!review && !reservation && !outcome) return null;
  return (
    <Facts
      items={[
        [
          'review',
          review && (
            <>
              <strong>{review.answer.toLowerCase()}</strong> by <Name named="person" id={review.reviewer} />
            </>
          ),
        ],
        [
          'reserved',
          reservation && (
            <>
              in entry {number(reservation.index)}
              {reservation.verifier !== receiver && (
                <>
                  , by <Name named="receiver" id={reservation.verifier} />
                </>
              )}
            </>
          ),
        ],
        [
          'outcome',
          outcome && (
            <strong class={outcome === 'UNKNOWN' ? 'doubt' : undefined}>
              {OUTCOMES[outcome]}
              {finalAmount && `, for ${inWords(finalAmount)}`}
            </strong>
          ),
        ],
      ]}
    />
  );
}

/** What a reservation, an outcome or a review itself says. */
export const ExtensionWords = ({ record }: { record: ExtensionRecord }) => <Facts items={factsIn(record)} />;

function factsIn(record: ExtensionRecord): Fact[] {
  if (record.type === 'review')
    return [
      ['reviewer', <Name named="person" id={record.reviewer} />],
      ['valid until', record.answer === 'APPROVED' && <Time at={record.notAfter} />],
    ];
  const signer = <Name named="receiver" id={record.verifier} />;
  return record.type === 'reservation'
    ? [
        ['reserved by', signer],
        ['for the audience', legible(record.audience)],
      ]
    : [
        ['reported by', signer],
        ['final amount', record.amount && legible(inWords(record.amount))],
      ];
}

export function labelOfExtension(record: ExtensionRecord): string {
  if (record.type === 'reservation') return record.type;
  return `${record.type}: ${(record.type === 'review' ? record.answer : record.result).toLowerCase()}`;
}
