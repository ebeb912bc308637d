import { useEffect, useState } from 'preact/hooks';
import type { Named } from '#view';

export interface Route {
  page: string;
  params: URLSearchParams;
  /** Counts the navigations, including those to the page that is already shown. */
  visit: number;
}

/** A link within the console. All of a page's state is in it. */
export function hrefOf(page: string, params: Record<string, string | undefined | null> = {}): string {
  const query = new URLSearchParams(
    Object.entries(params).filter((pair): pair is [string, string] => Boolean(pair[1])),
  ).toString();
  return `#/${page}${query && `?${query}`}`;
}

export function hrefOfName(named: Named, id: string): string {
  if (named === 'receiver') return hrefOf('search', { receiver: id, kind: 'receipt' });
  if (named === 'entry') return hrefOf('action', { entry: id });
  return hrefOf(named === 'authority' ? 'decision' : named, { id });
}

/** Opens a page. A browser ignores a link to the address that it shows, but the reader then expects fresh data. */
export function go(href: string): void {
  if (isShown(href)) dispatchEvent(new HashChangeEvent('hashchange'));
  else location.hash = href;
}

const isShown = (href: string): boolean => new URL(href, location.href).href === location.href;

export function useRoute(): Route {
  const [{ hash, visit }, setPlace] = useState({ hash: location.hash, visit: 0 });
  useEffect(() => {
    addEventListener('hashchange', () =>
      setPlace(({ visit }) => ({ hash: location.hash, visit: visit + 1 })),
    );
    addEventListener('click', ({ target, ctrlKey, metaKey, shiftKey }) => {
      const href = target instanceof Element && target.closest('a')?.href;
      if (href && isShown(href) && !(ctrlKey || metaKey || shiftKey)) go(href);
    });
  }, []);
  const [, page = '', query = ''] = /^#\/([^?]*)\??(.*)/.exec(hash) ?? [];
  return { page, params: new URLSearchParams(query), visit };
}
