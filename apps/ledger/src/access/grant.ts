import type { Caller } from '#service';

/** What a token may do, and for whom. */
export type Grant = Pick<Caller, 'roles' | 'parties'>;

/** Why these roles do not go with these parties. It holds for static tokens and for sign-ins alike. */
export function grantFault({ roles, parties }: Grant): string | undefined {
  if (parties && roles.includes('admin')) return 'an admin can do everything, so its token cannot be limited';
  if (roles.includes('agent') && parties?.length !== 1)
    return "an agent's token has exactly one party, the agent's identity";
  if (roles.includes('registrar') && !parties)
    return "a registrar's token needs the parties whose people it may enrol";
  return undefined;
}
