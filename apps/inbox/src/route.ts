import { useEffect, useState } from 'preact/hooks';

/** The approvals service, with the path prefix of any proxy in front of it. */
export const SERVICE_URL = new URL('..', location.href).href;

export interface Route {
  page: string;
  id?: string;
}

export const hrefOf = (page = '', id?: string): string =>
  `#/${page}${id === undefined ? '' : `/${encodeURIComponent(id)}`}`;

/** Goes to a page in place of this one, so that Back does not return here. */
export const replacePage = (page = '', id?: string): void => location.replace(hrefOf(page, id));

export function useRoute(): Route {
  const [route, setRoute] = useState(readRoute);
  useEffect(() => {
    const follow = () => setRoute(readRoute());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}

function readRoute(): Route {
  const [, page = '', id] = location.hash.split('/');
  if (page !== 'invite') return { page, id: id && decoded(id) };
  // The secret leaves the address bar at once. The tab's history entry keeps it, so that a reload does not lose it.
  if (id) history.replaceState({ invite: id }, '', hrefOf('invite'));
  return { page, id: (history.state as { invite?: string } | null)?.invite };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
