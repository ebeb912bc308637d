import type { LedgerClient } from '#client';
import { isExtension } from '#rules';
import { Section, Timeline } from '#view';
import { actionEventsOf } from '../evidence/action-events.js';
import type { ActionRecords } from '../evidence/action-records.js';
import { Load } from '../load.js';
import { hrefOf } from '../route.js';

/** An action's reservation, reviews and outcomes, whoever signed them. */
export function ActionHistory(props: { ledger: LedgerClient; actionDigest: string; records: ActionRecords }) {
  const { ledger, actionDigest, records } = props;
  const entries = records.entries.filter(isExtension);
  if (entries.length === 0 && !records.isCutShort) return null;
  return (
    <Section title="Reservation, review and outcome">
      <Load get={() => actionEventsOf(ledger, entries)}>{({ events }) => <Timeline events={events} />}</Load>
      {records.isCutShort && (
        <p class="doubt">
          Only this action's first records were read.{' '}
          <a href={hrefOf('search', { actionDigest })}>See them all</a>
        </p>
      )}
    </Section>
  );
}
