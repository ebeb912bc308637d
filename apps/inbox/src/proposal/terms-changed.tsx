import type { Confirmation, InboxItem } from '#approvals';
import { termsInWords } from '#inbox';
import { Notice } from '../parts/page.js';
import { Failure } from '../parts/task.js';
import { RequestHeader } from '../requests/reply.js';

/** Takes the place of terms that are no longer the latest, so that no tap meant for them can sign others. */
export function TermsChanged(props: {
  item: InboxItem;
  before: Confirmation;
  after: Confirmation;
  error?: Error;
  onSeen: () => void;
}) {
  const linesOf = ({ terms }: Confirmation) => new Map(termsInWords(terms).map((line) => [line.path, line]));
  const [before, after] = [linesOf(props.before), linesOf(props.after)];
  const changed = [...new Map([...before, ...after]).values()].filter(
    ({ path }) => before.get(path)?.text !== after.get(path)?.text,
  );
  return (
    <>
      <RequestHeader
        item={props.item}
        title={changed.length > 0 ? 'The terms have changed' : 'Please confirm again'}
      />
      <Notice tone="warn" role="alert">
        <p>
          {changed.length > 0
            ? 'They changed while this page was open, perhaps on another of your devices.'
            : 'The service has replaced the confirmation that you saw.'}{' '}
          The agent has been given no authority.
        </p>
      </Notice>
      <Failure error={props.error} />
      {changed.length > 0 && (
        <dl class="card terms rows">
          {changed.map(({ path, label }) => (
            <div>
              <dt class="text">{label}</dt>
              <dd>
                <p class="text value">Now: {after.get(path)?.text ?? 'not set'}</p>
                <p class="text hint">Before: {before.get(path)?.text ?? 'not set'}</p>
              </dd>
            </div>
          ))}
        </dl>
      )}
      <button class="primary" onClick={props.onSeen}>
        Read the new terms
      </button>
    </>
  );
}
