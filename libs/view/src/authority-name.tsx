import type { Decision, Mandate } from '#hacp';
import { LinkTo, Name } from './names.js';
import { legible } from './words.js';

/** A Decision by its statement, or a Mandate by its holder. */
export const AuthorityName = ({ record }: { record: Decision | Mandate }) => (
  <>
    <LinkTo named="authority" id={record.id}>
      {record.type === 'decision' ? <q>{legible(record.intent.statement)}</q> : 'Mandate'}
    </LinkTo>
    {record.type === 'mandate' && (
      <>
        {' '}
        for <Name named="agent" id={record.subject} />
      </>
    )}
  </>
);
