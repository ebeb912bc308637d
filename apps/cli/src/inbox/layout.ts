import { cut } from '#hacp';
import { shown } from '#inbox';
import { plain } from '../output.js';

// Lines are wrapped here and never by the terminal, so that nobody else's text can start a line of its own.

/** A line of a table. `label` and `text` may hold anybody's text, and `mark` only ours. */
export interface Row {
  mark?: string;
  label: string;
  text: string;
}

const MARK_COLUMNS = 9;
const LABEL_COLUMNS = 26;
const GUTTER = '  | ';
/** Past this many, line breaks are spelled out, so that a text cannot be made long with them alone. */
const MAX_QUOTED_LINES = 100;

/** Spells out control and invisible characters, and stacks of accents, which would be drawn over the lines nearby. */
export const inert = (text: string): string =>
  plain(shown(text)).replace(/(?<=\p{M}{3})\p{M}/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);

/** Somebody's text as a short part of one of our lines. */
export const brief = (text: string, length = 80): string => inert(cut(text.replace(/\s+/g, ' '), length));

/** Terminals disagree about most characters beyond the alphabets, so each of those is given two columns. */
const columnsOf = (char: string): number => (char < '\u1100' ? 1 : 2);
export const widthOf = (text: string): number => [...text].reduce((sum, char) => sum + columnsOf(char), 0);

/** Breaks text into lines of at most `width` columns, after a space where there is one. No character is lost. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  let [line, used] = ['', 0];
  const breakLine = () => {
    lines.push(line);
    [line, used] = ['', 0];
  };
  for (const word of inert(text).split(/(?<= )/)) {
    const needed = widthOf(word);
    if (used > 0 && used + needed > width && needed <= width) breakLine();
    for (const char of word) {
      if (used > 0 && used + columnsOf(char) > width) breakLine();
      line += char;
      used += columnsOf(char);
    }
  }
  return [...lines, line];
}

/** One of our own sentences, which may quote others. */
export const sentence = (text: string, width: number): string[] =>
  wrap(text, width - GUTTER.length).map((line, i) => (i === 0 ? line : `    ${line}`));

/** Somebody else's text, each line of it behind a bar. */
export function quoted(text: string, width: number): string[] {
  const lines = text.split(/\r?\n/);
  return (lines.length > MAX_QUOTED_LINES ? [text] : lines)
    .flatMap((line) => wrap(line, width - GUTTER.length))
    .map((line) => GUTTER + line);
}

/** An item of a list, with its further lines behind a bar. */
export const listed = (bullet: string, text: string, width: number): string[] =>
  wrap(text, width - bullet.length - 1).map(
    (line, i) => `${i === 0 ? bullet : '|'.padStart(bullet.length)} ${line}`,
  );

/** Values stand to the right of a bar. A label too long for its column gets lines of its own. */
export const rows = (all: Row[], width: number): string[] =>
  all.flatMap(({ mark = '', label, text }) => {
    const start = mark.padEnd(MARK_COLUMNS);
    const name = inert(label);
    const indent = ' '.repeat(MARK_COLUMNS + (width < 60 ? 0 : LABEL_COLUMNS));
    const values = wrap(text, width - indent.length - 2).map((line) => `${indent}| ${line}`);
    if (width < 60 || !/^[ -~]*$/.test(name) || name.length >= LABEL_COLUMNS) {
      const names = wrap(label, width - MARK_COLUMNS - 2);
      return [
        ...names.map((line, i) => (i === 0 ? start + line : `${' '.repeat(MARK_COLUMNS)}: ${line}`)),
        ...values,
      ];
    }
    return values.map((line, i) =>
      i === 0 ? start + name.padEnd(LABEL_COLUMNS) + line.slice(indent.length) : line,
    );
  });
