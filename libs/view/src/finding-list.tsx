import { useContext } from 'preact/hooks';
import type { ActionSummary, Finding } from '#rules';
import { ActionWords, Parties } from './action-words.js';
import { titleOf } from './finding-titles.js';
import { Links } from './names.js';
import { Badge, Time } from './parts.js';
import { legible, number } from './words.js';

/** A finding from a bundle or from the ledger, with what it is about. */
export interface ShownFinding extends Pick<Finding, 'severity' | 'index' | 'message'> {
  id?: string;
  code: string;
  about: ActionSummary;
  changedAt?: string;
}

export const FindingList = ({ findings }: { findings: readonly ShownFinding[] }) => (
  <ul class="findings">
    {findings.map((finding) => (
      <Item key={finding.id} {...finding} />
    ))}
  </ul>
);

function Item({ severity, code, message, about, index, changedAt }: ShownFinding) {
  const hrefOf = useContext(Links);
  const tone = severity === 'violation' ? 'bad' : 'unsure';
  return (
    <li class={`edge-${tone}`}>
      <p class="head">
        <Badge tone={tone} label={severity} /> <strong>{titleOf(code)}</strong> <code>{code}</code>
      </p>
      {about.action === undefined ? <Parties about={about} /> : <ActionWords about={about} />}
      <p class="small note">
        <bdi>{legible(message, 4000)}</bdi>
      </p>
      {index !== undefined && (
        <p class="small">
          {hrefOf ? (
            <a href={hrefOf('entry', String(index))}>See the evidence, entry {number(index)}</a>
          ) : (
            `Entry ${number(index)}`
          )}
          {changedAt && (
            <span class="note">
              {' '}
              · found <Time at={changedAt} />
            </span>
          )}
        </p>
      )}
    </li>
  );
}
