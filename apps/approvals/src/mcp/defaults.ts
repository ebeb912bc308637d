import { z } from 'zod';
import { Session } from '#api';
import { Id } from '#hacp';

/** What stands in for arguments that a call leaves out: the query of `/mcp`, or the flags of `hacp-ledger mcp`. */
export const Defaults = z.strictObject({
  person: Id.optional().describe('Whom to ask'),
  organization: Id.optional().describe("That person's organization, for proposals"),
  session: Session.optional().describe('The conversation that questions belong to'),
});
export type Defaults = z.infer<typeof Defaults>;

/** One message, with room for the largest question even when its text is escaped. */
export const MAX_MESSAGE_BYTES = 1024 * 1024;
