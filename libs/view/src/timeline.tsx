import type { ComponentChildren } from 'preact';
import { ActionWords } from './action-words.js';
import { titleOf } from './finding-titles.js';
import { Name } from './names.js';
import { Badge, Facts, Table, Time, type Row, type State } from './parts.js';
import { stateOfAction, type ActionEvent, type CutoffEvent, type TimelineEvent } from './timeline-event.js';
import { ExtensionWords, TrailWords } from './trail-words.js';
import { legible, number } from './words.js';

/** One entry of the log, in words. */
export interface EntryRow {
  index: number;
  at: string;
  recordedAt: string;
  state: State;
  words: ComponentChildren;
}

export const rowOfEvent = (event: TimelineEvent): EntryRow =>
  'about' in event
    ? { ...event, state: stateOfAction(event), words: <Action {...event} /> }
    : { ...event, words: <Cutoff {...event} /> };

/** In the order given. */
export const EntryTable = ({ rows }: { rows: EntryRow[] }) => (
  <Table
    columns={['Event', 'What, and who', 'Time (UTC)', 'Entry']}
    figures={['Time (UTC)', 'Entry']}
    rows={rows.map(({ index, at, recordedAt, state, words }): Row => ({
      key: index,
      tone: state.tone === 'bad' ? 'bad' : undefined,
      cells: [
        <Badge {...state} />,
        words,
        <>
          <Time at={at} />
          <span class="small note below">
            recorded <Time at={recordedAt} />
          </span>
        </>,
        number(index),
      ],
    }))}
  />
);

/** Newest first, by the log, since a record can claim any time. */
export const Timeline = ({ events }: { events: readonly TimelineEvent[] }) => (
  <EntryTable rows={events.toSorted((a, b) => b.index - a.index).map(rowOfEvent)} />
);

const Action = ({ about, index, id, reasonCodes, findings = [], extension, trail, caveat }: ActionEvent) => (
  <>
    <ActionWords about={about} index={index} />
    {extension && <ExtensionWords record={extension} />}
    <TrailWords {...trail} receiver={about.receiver} />
    {caveat && <p class="small doubt">{caveat}</p>}
    {findings.map(({ code, severity }) => (
      <p class={`small ${severity === 'violation' ? 'ended' : 'doubt'}`}>{titleOf(code)}</p>
    ))}
    {about.verdict !== 'ALLOW' && reasonCodes.length > 0 && (
      <p class="small">
        Reason: <bdi>{legible(reasonCodes.join(', '), 400)}</bdi>
      </p>
    )}
    <code>{legible(id)}</code>
  </>
);

const TARGETS = { authority: 'aimed at', key: 'key', party: 'party' };

const Cutoff = ({ id, reason, issuer, target, caveat }: CutoffEvent) => (
  <>
    <p class="action">
      <q>{legible(reason, 1000)}</q> {caveat && <strong>{caveat}</strong>}
    </p>
    <Facts
      items={[
        ['by', issuer === undefined ? 'the operator' : <Name id={issuer} />],
        [
          TARGETS[target.kind],
          <Name named={target.kind === 'authority' ? 'authority' : undefined} id={target.id} />,
        ],
      ]}
    />
    <code>{legible(id)}</code>
  </>
);
