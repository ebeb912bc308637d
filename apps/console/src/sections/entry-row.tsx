import type { LoggedRecord } from '#client';
import { erasedEntriesOf } from '#kinds';
import { claimedTimeOf, idOf, type Entry } from '#rules';
import {
  cutoffEventOf,
  Facts,
  inWords,
  legible,
  limitsOf,
  LinkTo,
  Name,
  number,
  rowOfEvent,
  type ActionEvent,
  type EntryRow,
} from '#view';
import { entryOf } from '../evidence/entries.js';

/** Any record in words, with its JSON folded below. `actions` holds its event, if it is one of an action's. */
export function entryRowOf(logged: LoggedRecord, actions: readonly ActionEvent[]): EntryRow {
  const entry = entryOf(logged);
  const event =
    actions.find(({ index }) => index === entry.index) ?? cutoffEventOf(entry, Date.now(), logged.standing);
  const row: EntryRow = event
    ? rowOfEvent(event)
    : {
        ...{ index: entry.index, recordedAt: entry.recordedAt, at: claimedTimeOf(entry) },
        state: {
          tone: 'plain',
          label: entry.kind === 'key-change' ? `key ${entry.record.change}` : entry.kind,
        },
        words: (
          <>
            <Words entry={entry} />
            <code>{legible(idOf(entry))}</code>
          </>
        ),
      };
  return {
    ...row,
    words: (
      <>
        {row.words} <RawRecord record={entry.record} />
      </>
    ),
  };
}

export const RawRecord = ({ record }: { record: unknown }) => (
  <details class="small raw">
    <summary>Record</summary>
    <pre>
      {JSON.stringify(record, null, 2)
        .split('\n')
        .map((line) => legible(line, Infinity))
        .join('\n')}
    </pre>
  </details>
);

/** A Mandate's row repeats what its signer claims. Whether that holds is judged on its own page. */
function Words({ entry: { kind, record } }: { entry: Entry }) {
  if (kind === 'decision')
    return (
      <>
        <p class="action">
          <LinkTo named="authority" id={record.id}>
            <q>{legible(record.intent.statement)}</q>
          </LinkTo>
        </p>
        <Facts
          items={[['principal', <Name named="person" id={record.principal.id} />], ...limitsOf(record)]}
        />
      </>
    );
  if (kind === 'mandate')
    return (
      <>
        <p class="action">
          <LinkTo named="authority" id={record.id}>
            Mandate to <bdi>{legible(inWords(record.permissions))}</bdi>
          </LinkTo>
        </p>
        <Facts
          items={[
            ['holder', <Name named="agent" id={record.subject} />],
            ['issued by', <Name id={record.issuer} />],
            ...limitsOf(record),
          ]}
        />
      </>
    );
  if (kind === 'erasure')
    return (
      <>
        <p class="action">
          <q>{legible(record.reason, 1000)}</q>
        </p>
        <Facts
          items={[
            ['entries', number(erasedEntriesOf(record).length)],
            ['Decisions', number(record.decisions.length)],
            [
              'violations that they held',
              number(record.decisions.reduce((sum, each) => sum + each.violations, 0)),
            ],
          ]}
        />
      </>
    );
  if (kind === 'key' || kind === 'personal-key')
    return <Facts items={[['key of', <Name id={record.controller} />]]} />;
  return kind === 'key-change' ? (
    <p class="action">
      <q>{legible(record.reason, 1000)}</q>
    </p>
  ) : null;
}
