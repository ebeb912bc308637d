import { useState } from 'preact/hooks';
import type { Page, PageOptions } from '#client';
import { Busy } from './page.js';
import { Failure, useLoaded, type Loaded } from './task.js';

const PAGE_SIZE = 25;

export interface Paged<T> extends Loaded<Page<T>> {
  more: () => void;
}

/** The pages that the person has asked for so far, as one. They are all fetched anew when `inputs` change. */
export function usePaged<T>(
  get: (options: PageOptions) => Promise<Page<T>>,
  inputs: unknown[] = [],
): Paged<T> {
  const [pages, setPages] = useState(1);
  const loaded = useLoaded(async () => {
    const all: Page<T> = { items: [], next: null };
    // A page may be empty and still have a next one, which would read as "there is nothing".
    for (let i = 0; i === 0 || (all.next !== null && (i < pages || all.items.length === 0)); i++) {
      const { items, next } = await get({ cursor: all.next ?? undefined, limit: PAGE_SIZE });
      all.items.push(...items);
      all.next = next;
    }
    return all;
  }, [pages, ...inputs]);
  return { ...loaded, more: () => setPages(pages + 1) };
}

/** What goes below a paged list. */
export function PageEnd({ of: { value, error, reload, more } }: { of: Omit<Paged<unknown>, 'set'> }) {
  if (error) return <Failure error={error} retry={reload} />;
  if (!value) return <Busy />;
  return value.next === null ? null : (
    <button type="button" onClick={more}>
      Show older
    </button>
  );
}
