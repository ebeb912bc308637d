import { useMemo, useState } from 'preact/hooks';
import {
  applyChanges,
  readConfirmation,
  type Confirmation,
  type InboxItem,
  type LimitChanges,
} from '#approvals';
import { digestOf, sameJson } from '#hacp';
import { Notice } from '../parts/page.js';
import { OwnWords, RequestHeader, type RequestProps } from '../requests/reply.js';
import { useSession } from '../session.js';
import { ConfirmationView } from './confirmation-view.js';
import { LimitsForm } from './limits-form.js';
import { TermsChanged } from './terms-changed.js';

export function ProposalPage({ item, reply }: RequestProps) {
  const latest = useMemo(() => confirmationIn(item), [item]);
  if (latest) return <Proposal item={item} reply={reply} latest={latest} />;
  return (
    <>
      <RequestHeader item={item} title="These terms cannot be signed" />
      <Notice tone="bad">
        <p>They are malformed, or do not match their digest. Tell your admin.</p>
      </Notice>
      <Rejection item={item} reply={reply} />
    </>
  );
}

/** `shown` is the one object that is drawn, and that is signed. Only the person's own tap replaces it. */
function Proposal({ item, reply, latest }: RequestProps & { latest: Confirmation }) {
  const { client } = useSession();
  const [shown, setShown] = useState(latest);
  const [step, setStep] = useState<'review' | 'change' | 'reject'>('review');
  const [isChanged, setChanged] = useState(false);
  const goTo = (next: typeof step) => [setStep(next), reply.clearError()];
  const review = () => goTo('review');
  const show = (next: Confirmation) => [setShown(next), setChanged(true), review()];

  const change = (changes: LimitChanges) =>
    reply.send(async () => {
      const changed = await client.change(item.id, shown, changes);
      const next = readConfirmation(changed.message);
      // Terms that differ in more than was asked for are announced like anyone else's change.
      if (sameJson(next.terms, applyChanges(shown.terms, changes))) show(next);
      return changed;
    });

  if (step === 'reject')
    return (
      <>
        <RequestHeader item={item} title="Reject this proposal" />
        <Rejection item={item} reply={reply} />
        <button onClick={review}>Back to the terms</button>
      </>
    );
  if (!sameJson(latest, shown) && !reply.isBusy)
    return (
      <TermsChanged
        item={item}
        before={shown}
        after={latest}
        error={reply.error}
        onSeen={() => show(latest)}
      />
    );
  if (step === 'change')
    return (
      <>
        <RequestHeader item={item} title="Change the limits" />
        <LimitsForm terms={shown.terms} reply={reply} onChange={change} />
        <button onClick={review}>Back to the terms</button>
      </>
    );
  return (
    <>
      <RequestHeader item={item} title={isChanged ? 'Review the new terms' : 'Review and sign'} />
      <ConfirmationView
        key={digestOf(shown)}
        shown={shown}
        reply={reply}
        onApprove={() => reply.send(() => client.approve(item.id, shown))}
      />
      <div class="pair">
        <button disabled={reply.isBusy} onClick={() => goTo('change')}>
          Change limits
        </button>
        <button class="danger" disabled={reply.isBusy} onClick={() => goTo('reject')}>
          Reject
        </button>
      </div>
    </>
  );
}

const Rejection = (props: RequestProps) => (
  <OwnWords
    {...props}
    label="What should the agent do instead?"
    hint="The agent gets your words, and no authority."
    action="Reject and send"
    tone="danger solid"
  />
);

function confirmationIn({ message }: InboxItem): Confirmation | undefined {
  try {
    return readConfirmation(message);
  } catch {
    return undefined;
  }
}
