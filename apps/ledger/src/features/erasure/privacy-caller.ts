import { Refusal } from '#hacp';
import type { Request } from '#service';

/** The id of the caller's token. A plan or a list of holds names other parties, so a token limited to some is refused. */
export function privacyCaller({ caller }: Request): string {
  if (!caller.parties) return caller.tokenId;
  throw new Refusal('FORBIDDEN', 'erasures and holds need a token that is not limited to some parties');
}
