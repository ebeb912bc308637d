import type { ComponentChildren } from 'preact';
import { utc } from './words.js';

const SYMBOLS = { good: '✓', bad: '✕', unsure: '!', plain: '•' };
export type Tone = keyof typeof SYMBOLS;

export interface State {
  tone: Tone;
  label: string;
}

/** Shows a state as a symbol and a word, so that it can be read without colour. */
export const Badge = ({ tone, label }: State) => (
  <span class={`badge ${tone}`}>
    <span aria-hidden="true">{SYMBOLS[tone]}</span> {label}
  </span>
);

/** A verdict, or anything else that the reader must not miss. */
export const Banner = ({
  tone,
  title,
  children,
}: {
  tone: Tone;
  title?: string;
  children?: ComponentChildren;
}) => (
  <div class={`verdict ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
    {title && (
      <p class="title">
        <span aria-hidden="true">{SYMBOLS[tone]}</span> {title}
      </p>
    )}
    {children}
  </div>
);

export const Time = ({ at }: { at: string }) => (
  <time dateTime={at} title={at}>
    {utc(at)}
  </time>
);

export type Fact = [name: string, value: ComponentChildren];

/** Leaves out each fact that has no value. */
export const Facts = ({ items }: { items: Fact[] }) => (
  <dl class="facts">
    {items
      .filter(([, value]) => value !== undefined && value !== false)
      .map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);

export interface Row {
  key?: string | number;
  /** Marks the row's edge. */
  tone?: Tone;
  /** It belongs to the row above, so no line is drawn between them. */
  continues?: boolean;
  cells: ComponentChildren[];
}

/** On a narrow screen each row becomes a card. The columns in `figures` are aligned right, and labelled in the card. */
export const Table = ({
  columns,
  figures = [],
  rows,
}: {
  columns: string[];
  figures?: string[];
  rows: Row[];
}) => (
  <div class="table">
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <th scope="col" class={figures.includes(column) ? 'figure' : undefined}>
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ key, tone, continues, cells }) => (
          <tr key={key} class={tone && `edge-${tone}`} data-continues={continues || undefined}>
            {columns.map((column, i) => (
              <td class={figures.includes(column) ? 'figure' : undefined} data-label={column}>
                {cells[i]}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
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
