import { prefixesOf } from '#hacp';

/** What a reader or a URL parser could take for the way to another id: a dot segment, a backslash or an unseen character. */
const MISLEADING = /(?:^|[:/])(?:\.|%2e){1,2}(?:$|[:/?#])|[\\\p{C}\p{Z}]/iu;

/**
 * Whether an id is one of these parties, or follows one of them after `:` or `/`. A registrar reaches no other.
 *
 * @example
 * isUnderParties('did:web:acme.example:alice', ['did:web:acme.example']); // true
 */
export const isUnderParties = (id: string, parties: readonly string[]): boolean =>
  parties.some(
    (party) =>
      id === party ||
      prefixesOf(party).some(
        (prefix) => id.startsWith(prefix) && staysUnder(prefix, id.slice(prefix.length)),
      ),
  );

/** In `https://acme.example:x@evil.example`, what looks like the party is only a user name. */
const staysUnder = (prefix: string, rest: string): boolean =>
  rest !== '' && !MISLEADING.test(rest) && !(/:\/\/[^/]*$/.test(prefix) && /^[^/]*@/.test(rest));
