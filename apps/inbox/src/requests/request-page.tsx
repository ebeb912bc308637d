import { useEffect, useState } from 'preact/hooks';
import type { InboxItem } from '#approvals';
import { hasCode } from '#hacp';
import { BackLink, Busy, Statement } from '../parts/page.js';
import { Failure, useLoaded, useTask } from '../parts/task.js';
import { ProposalPage } from '../proposal/proposal-page.js';
import { QuestionPage } from '../question/question-page.js';
import { ReviewPage } from '../review/review-page.js';
import { hrefOf } from '../route.js';
import { useSession } from '../session.js';
import { Outcome } from './outcome.js';
import type { Reply } from './reply.js';

const PAGES = {
  proposal: ProposalPage,
  review: ReviewPage,
  question: QuestionPage,
  notification: QuestionPage,
};

export function RequestPage({ id }: { id: string }) {
  const { client, revision } = useSession();
  const { value: item, error, reload, set } = useLoaded(() => client.item(id), [revision]);
  const task = useTask();
  const [answered, setAnswered] = useState<InboxItem>();
  useEffect(() => reloadAtExpiry(item, reload), [item]);

  const reply: Reply = {
    isBusy: task.isBusy,
    clearError: task.clearError,
    error: hasCode(task.error, 'TERMS_CHANGED') ? undefined : task.error,
    send: (call) =>
      task.run(async () => {
        // A refusal may mean that the request has ended or changed, which the person must see.
        const next = await call().catch((refusal: unknown) => {
          reload();
          throw refusal;
        });
        if (!isOpen(next) || next.type === 'notification') setAnswered(next);
        set(next);
      }),
  };

  if (answered) return <Outcome item={answered} by="this page" />;
  if (hasCode(error, 'NOT_FOUND')) return <NoSuchRequest />;
  if (!item) return error ? <Failure error={error} retry={reload} /> : <Busy />;
  if (!(item.message ?? item.action) || !isOpen(item)) {
    // The list can report this page's own answer before the call that sent it returns.
    if (task.isBusy) return <Busy />;
    return (
      <Outcome item={item} by={hasCode(task.error, 'APPROVALS_UNREACHABLE') ? 'unknown' : 'another page'} />
    );
  }
  const Page = PAGES[item.type];
  return (
    <>
      <BackLink href={hrefOf()}>Inbox</BackLink>
      <Page item={item} reply={reply} />
    </>
  );
}

const isOpen = ({ state }: InboxItem): boolean => state === 'PENDING' || state === 'DELIVERED';

/** The service's clock decides when a request has expired, so this only asks it again. */
function reloadAtExpiry(item: InboxItem | undefined, reload: () => void): (() => void) | undefined {
  if (item?.state !== 'PENDING') return undefined;
  const ms = Math.min(3_600_000, Math.max(2000, Date.parse(item.expiresAt) - Date.now()));
  const timer = setTimeout(reload, ms);
  return () => clearTimeout(timer);
}

const NoSuchRequest = () => (
  <Statement icon="question" title="This request is not in your inbox">
    <p>It may be for someone else, or the link may be incomplete.</p>
    <a class="button" href={hrefOf()}>
      Back to the inbox
    </a>
  </Statement>
);
