import type { ComponentChildren } from 'preact';
import { isObject } from '#hacp';

const TONES = { good: '✓', bad: '✕', unsure: '?', plain: '•' };
const TONE_OF: Record<string, keyof typeof TONES> = {
  ALLOW: 'good',
  NOT_REVOKED: 'good',
  ACCEPTED: 'good',
  VERIFIED: 'good',
  DENY: 'bad',
  REVOKED: 'bad',
  REJECTED: 'bad',
  COMPROMISED: 'bad',
  REVOCATION: 'bad',
  VIOLATION: 'bad',
  REVIEW: 'unsure',
  UNKNOWN: 'unsure',
  NOTICE: 'unsure',
};

/** Shows a state as a symbol and a word, so that it can be read without colour. */
export function Badge({ state }: { state: string }) {
  const tone = TONE_OF[state] ?? 'plain';
  return (
    <span class={`badge ${tone}`}>
      <span aria-hidden="true">{TONES[tone]}</span> {state.replaceAll('_', ' ').toLowerCase()}
    </span>
  );
}

export const utc = (time: string | number): string =>
  new Date(time)
    .toISOString()
    .replace('T', ' ')
    .replace(/\.\d+Z$/, '');

export const Time = ({ at }: { at: string }) => (
  <time dateTime={at} title={at}>
    {utc(at)}
  </time>
);

export const number = (n: number): string => n.toLocaleString('en');
export const counted = (n: number, noun: string): string => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

/** Any JSON value, briefly. */
export function inWords(value: unknown): string {
  if (Array.isArray(value)) return value.map(inWords).join(', ');
  if (isObject(value) && Object.keys(value).length === 2 && 'currency' in value && 'value' in value)
    return `${inWords(value.currency)} ${inWords(value.value)}`;
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export const Facts = ({ items }: { items: [name: string, value: ComponentChildren][] }) => (
  <dl class="facts">
    {items.map(([name, value]) => (
      <div>
        <dt>{name}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);

export const Table = ({ columns, children }: { columns: string[]; children: ComponentChildren }) => (
  <div class="scroll">
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <th scope="col">{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  </div>
);

export const Section = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <section>
    <h2>{title}</h2>
    {children}
  </section>
);

export const Note = ({ children }: { children: ComponentChildren }) => <p class="note">{children}</p>;
