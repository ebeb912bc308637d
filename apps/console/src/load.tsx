import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Banner, number } from '#view';
import { MAX_LINES, TooLarge, type Task } from './evidence/fetch-bundle.js';
import { Busy, Failure } from './feedback.js';

type State<T> = { percent?: number } | { value: T } | { error: Error };

/** Shows what `get` gives, or why it failed. It runs once for each visit to a page, and stops when the reader leaves. */
export function Load<T>({
  get,
  children,
  ifTooLarge,
}: {
  get: (task: Task) => Promise<T>;
  children: (value: T) => ComponentChildren;
  /** What to show in place of a bundle that is over the bound. */
  ifTooLarge?: ComponentChildren;
}) {
  const [state, setState] = useState<State<T>>({});
  const [maxLines, setMaxLines] = useState(MAX_LINES);
  useEffect(() => {
    const running = new AbortController();
    const show = (next: State<T>) => void (running.signal.aborted || setState(next));
    const end = (last: State<T>) => {
      show(last);
      running.abort();
    };
    show({});
    get({ signal: running.signal, maxLines, onProgress: (percent) => show({ percent }) }).then(
      (value) => end({ value }),
      (error: Error) => end({ error }),
    );
    return () => running.abort();
  }, [maxLines]);

  if ('value' in state) return <>{children(state.value)}</>;
  if (!('error' in state)) return <Busy {...state} />;
  if (!(state.error instanceof TooLarge)) return <Failure error={state.error} />;
  return (
    <>
      <Banner tone="unsure" title="Not checked: this is a large selection">
        <p>
          Its evidence has over {number(MAX_LINES)} lines, so nothing is shown or added up from it. Narrow the
          selection, export it for <code>hacp-ledger verify</code>, or check it here, which may take minutes.
        </p>
        <p>
          <button onClick={() => setMaxLines(Infinity)}>Check all of it</button>
        </p>
      </Banner>
      {ifTooLarge}
    </>
  );
}
