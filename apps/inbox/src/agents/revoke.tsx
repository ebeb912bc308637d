import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { InboxClient } from '#inbox';
import { Failure, useTask } from '../parts/task.js';

/** The ledger records a revocation that has no effect too, so being recorded is not enough. */
export async function revoke(client: InboxClient, id: string, reason: string): Promise<void> {
  const { standing } = await client.revoke(id, reason);
  if (standing !== 'effective')
    throw new Error(`The ledger did not put the revocation into effect (${standing ?? 'no standing'}).`);
}

/** A button that asks once more, since a revocation is for good. */
export function RevokeButton(props: {
  label: string;
  quiet?: boolean;
  children: ComponentChildren;
  act: () => Promise<unknown>;
}) {
  const [isAsking, setAsking] = useState(false);
  const task = useTask();
  if (!isAsking)
    return (
      <button class={props.quiet ? 'link danger' : 'danger'} onClick={() => setAsking(true)}>
        {props.label}
      </button>
    );
  return (
    <div class="asking stack tight" role="group" aria-label={props.label}>
      <p>{props.children} This cannot be undone.</p>
      <Failure error={task.error} />
      <div class="pair">
        <button ref={focusOnce} disabled={task.isBusy} onClick={() => setAsking(false)}>
          Keep
        </button>
        <button
          class="danger solid"
          disabled={task.isBusy}
          onClick={() => task.run(() => props.act().then(() => setAsking(false)))}
        >
          Revoke now
        </button>
      </div>
    </div>
  );
}

const focusOnce = (button: HTMLButtonElement | null): void => button?.focus();
