import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Note } from '#view';

export const Failure = ({ error }: { error: Error & { code?: string } }) => (
  <div class="verdict bad" role="alert">
    <p>
      ✕ {error.message.replace(/^./, (first) => first.toUpperCase())}
      {error.code && (
        <>
          {' '}
          (<code>{error.code}</code>)
        </>
      )}
    </p>
  </div>
);

/** Shows what `get` gives, or why it failed. It runs once: give the element a `key` that names what it loads. */
export function Load<T>({
  get,
  children,
}: {
  get: () => Promise<T>;
  children: (value: T) => ComponentChildren;
}) {
  const [state, setState] = useState<{ value: T } | { error: Error }>();
  useEffect(
    () =>
      void get().then(
        (value) => setState({ value }),
        (error: Error) => setState({ error }),
      ),
    [],
  );
  if (!state)
    return (
      <div role="status" aria-busy="true">
        <Note>Loading and checking…</Note>
      </div>
    );
  return <>{'error' in state ? <Failure error={state.error} /> : children(state.value)}</>;
}

/** A link within the console. All of a page's state is in it. */
export function hrefOf(page: string, params: Record<string, string | undefined | null> = {}): string {
  const query = new URLSearchParams(
    Object.entries(params).filter((pair): pair is [string, string] => Boolean(pair[1])),
  ).toString();
  return `#/${page}${query && `?${query}`}`;
}

export function fieldsOf(event: SubmitEvent): Record<string, string> {
  event.preventDefault();
  const entries = [...new FormData(event.currentTarget as HTMLFormElement)];
  return Object.fromEntries(
    entries.flatMap(([name, value]) => (typeof value === 'string' ? [[name, value.trim()]] : [])),
  );
}
