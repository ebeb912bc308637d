import { useEffect, useRef, useState } from 'preact/hooks';
import { hasCode, isOutage } from '#hacp';
import { capitalized } from '#words';
import { Text } from './agent-text.js';
import { Notice } from './page.js';

export interface Task {
  isBusy: boolean;
  error?: Error;
  /** Does nothing while an earlier run is under way, so a double tap acts once. */
  run: (work: () => Promise<unknown>) => void;
  clearError: () => void;
}

export function useTask(): Task {
  const [state, setState] = useState<Pick<Task, 'isBusy' | 'error'>>({ isBusy: false });
  const running = useRef(false);
  const end = (error?: Error) => {
    running.current = false;
    setState({ isBusy: false, error });
  };
  const run = (work: () => Promise<unknown>) => {
    if (running.current) return;
    running.current = true;
    setState({ isBusy: true });
    work().then(() => end(), end);
  };
  return { ...state, run, clearError: () => setState(({ isBusy }) => ({ isBusy })) };
}

export interface Loaded<T> {
  value?: T;
  error?: Error;
  reload: () => void;
  set: (value: T) => void;
}

/** What `get` gives, fetched again when `inputs` change. The last value stays meanwhile, and a slow answer never replaces a newer one. */
export function useLoaded<T>(get: () => Promise<T>, inputs: unknown[] = []): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: Error }>({});
  const latest = useRef(0);
  const reload = () => {
    const turn = ++latest.current;
    get().then(
      (value) => turn === latest.current && setState({ value }),
      (error: Error) => turn === latest.current && setState(({ value }) => ({ value, error })),
    );
  };
  const set = (value: T) => {
    latest.current++;
    setState({ value });
  };
  useEffect(reload, inputs);
  return { ...state, reload, set };
}

export function Failure({ error, retry }: { error?: Error; retry?: () => void }) {
  if (!error) return null;
  return (
    <Notice tone="bad" role="alert">
      <p>
        <Text>{inWords(error)}</Text>
      </p>
      {retry && (
        <button type="button" class="link" onClick={retry}>
          Try again
        </button>
      )}
    </Notice>
  );
}

function inWords(error: Error): string {
  if (hasCode(error, 'APPROVALS_UNREACHABLE'))
    return 'The service did not answer. Check your connection and try again: nothing counts twice.';
  const cause = capitalized(error.message).replace(/\.?$/, '.');
  return isOutage(error) ? `The service cannot finish this just now, so try again. ${cause}` : cause;
}

/** A handler for `onSubmit`, which keeps the browser from sending the form. */
export const onSubmit = (handle: () => void) => (event: Event) => {
  event.preventDefault();
  handle();
};
