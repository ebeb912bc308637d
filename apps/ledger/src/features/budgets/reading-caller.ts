import { Refusal } from '#hacp';
import { hasRole, type Caller } from '#service';

/** The caller as a reader. An agent's token reads as its own identity, and never without a limit. */
export function readingCaller(caller: Caller): Caller {
  if (hasRole(caller, 'reader')) return caller;
  if (!hasRole(caller, 'agent')) throw new Refusal('FORBIDDEN', 'this needs the role reader or agent');
  return { tokenId: caller.tokenId, roles: ['reader'], parties: caller.parties ?? [] };
}
