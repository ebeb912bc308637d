import type { ActionEnvelope } from '#hacp';
import type { IsErased } from '#receiver';
import { yieldToRequests } from '#scheduling';
import { run, scrubTables } from '#sql';
import type { Database, Tables } from './database.js';

const PAGE = `select call_key, audience, action_digest, envelope from calls where (call_key, audience) > ($1, $2)
  order by call_key, audience limit 100`;

/** Deletes the calls under erased Mandates. Those Mandates have ended, so their envelopes can never run again. */
export async function forgetErasedCalls(db: Database, isErased: IsErased): Promise<void> {
  for (let after = ['', '']; ; await yieldToRequests()) {
    const { rows } = await run<Tables['calls']>(db, PAGE, ...after);
    if (rows.length === 0)
      return scrubTables(db, 'MCP store', ['pins', 'calls', 'proposals'], yieldToRequests);
    for (const { call_key, audience, action_digest, envelope } of rows) {
      if (isErased((JSON.parse(envelope) as ActionEnvelope).mandateRef))
        await run(
          db,
          'delete from calls where call_key = $1 and action_digest = $2',
          call_key,
          action_digest,
        );
      after = [call_key, audience];
    }
  }
}
