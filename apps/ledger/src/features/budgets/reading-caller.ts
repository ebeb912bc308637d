import { hasRole, type Caller } from '#service';

/** The caller as a reader. An agent's token reads as its own identity, and never without a limit. */
export function readingCaller(caller: Caller): Caller {
  if (hasRole(caller, 'reader')) return caller;
  return { tokenId: caller.tokenId, roles: ['reader'], parties: caller.parties ?? [] };
}
