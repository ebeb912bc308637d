import { useState } from 'preact/hooks';
import { APPROVAL_LIMITS, type InboxItem } from '#approvals';
import type { ReviewAnswer } from '#hacp';
import { readAction, type ShownAction } from '#inbox';
import { counted } from '#plural';
import { Field } from '../parts/field.js';
import { Icon } from '../parts/icon.js';
import { Notice } from '../parts/page.js';
import { Failure } from '../parts/task.js';
import { RequestHeader, type RequestProps } from '../requests/reply.js';
import { useSession } from '../session.js';
import { ActionView } from './action-view.js';

const DURATIONS = [APPROVAL_LIMITS.defaultApprovalSeconds, 3600, 24 * 3600];

export function ReviewPage({ item, reply }: RequestProps) {
  const { device } = useSession();
  const latest = actionIn(item, device.key.controller);
  const [first] = useState(latest?.receiptDigest);
  // The totals may change while the page is open. The action never does, so another one is not offered for signing.
  if (latest && latest.receiptDigest === first) return <Review item={item} reply={reply} shown={latest} />;
  return (
    <>
      <RequestHeader item={item} title="This action cannot be signed" />
      <Notice tone="bad">
        <p>Its records are malformed, or do not belong together. Tell your admin.</p>
      </Notice>
    </>
  );
}

/** `shown` is the one object that is drawn, and that is signed. The buttons come after every line of it. */
function Review({ item, reply, shown }: RequestProps & { shown: ShownAction }) {
  const { client } = useSession();
  const [validForSeconds, setValidFor] = useState<number>(APPROVAL_LIMITS.defaultApprovalSeconds);
  // The second tap of a double tap was aimed at whatever stood here before.
  const sign = (answer: ReviewAnswer) => (event: MouseEvent) =>
    event.detail <= 1 && reply.send(() => client.review(item.id, shown, answer, { validForSeconds }));
  return (
    <>
      <RequestHeader item={item} title="Allow this one action?" />
      <ActionView shown={shown} />
      <Field label="If you approve, it may run once within" hint="It never outlasts the agent's authority.">
        {(control) => (
          <select
            {...control}
            value={validForSeconds}
            onChange={({ currentTarget }) => setValidFor(Number(currentTarget.value))}
          >
            {DURATIONS.map((seconds) => (
              <option value={seconds}>{durationInWords(seconds)}</option>
            ))}
          </select>
        )}
      </Field>
      <Failure error={reply.error} />
      <button class="primary" disabled={reply.isBusy} onClick={sign('APPROVED')}>
        <Icon name="proposal" />
        {reply.isBusy ? 'Signing…' : 'Approve and sign'}
      </button>
      <button class="danger" disabled={reply.isBusy} onClick={sign('REFUSED')}>
        Refuse and sign
      </button>
    </>
  );
}

const durationInWords = (seconds: number): string =>
  seconds < 3600 ? `${seconds / 60} minutes` : counted(seconds / 3600, 'hour');

function actionIn(item: InboxItem, person: string): ShownAction | undefined {
  try {
    return readAction(item, person);
  } catch {
    return undefined;
  }
}
