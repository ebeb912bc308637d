import { createContext, type ComponentChildren } from 'preact';
import { useContext } from 'preact/hooks';
import { legible } from './words.js';

/** What a name stands for. An `authority` is a Decision or a Mandate, and an `entry` is named by its log index. */
export type Named = 'person' | 'agent' | 'receiver' | 'authority' | 'entry';

/** Gives the address of a name's page. A report has no such pages, so there names are plain text. */
export const Links = createContext<((named: Named, id: string) => string) | undefined>(undefined);

export function LinkTo({ named, id, children }: { named: Named; id: string; children: ComponentChildren }) {
  const hrefOf = useContext(Links);
  return hrefOf ? <a href={hrefOf(named, id)}>{children}</a> : <>{children}</>;
}

/** The whole of an identity, since anyone can register one that ends like another's. */
export function Name({ named, id }: { named?: Named; id: string }) {
  // A browser would otherwise break a long identity in the middle of a word.
  const text = (
    <bdi>
      {legible(id)
        .split(/(?<=:)/)
        .map((part, i) => [i > 0 && <wbr />, part])}
    </bdi>
  );
  return named ? (
    <LinkTo named={named} id={id}>
      {text}
    </LinkTo>
  ) : (
    text
  );
}
