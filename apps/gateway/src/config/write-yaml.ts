import { cut } from '#hacp';

// For writing others' text into a config, where it must stay text: no new line, key or variable.

const UNPRINTABLE = /[\p{C}\u2028\u2029]/gu;

/** A key or a value that loads as exactly this text. */
export function scalar(text: string): string {
  if (/^[A-Za-z/][\w./-]*(\/:\w[\w./-]*)*$/.test(text) && !/^(true|false|null)$/i.test(text)) return text;
  const escaped = text.replaceAll('${', () => '$${');
  if (escaped.search(UNPRINTABLE) < 0) return `'${escaped.replaceAll("'", "''")}'`;
  return JSON.stringify(escaped).replace(
    UNPRINTABLE,
    (char) => `\\U${char.codePointAt(0)?.toString(16).padStart(8, '0')}`,
  );
}

/** The start of a text, on one line, for a comment. */
export const remark = (text: string): string =>
  cut(text.replace(/[\s\p{C}]+/gu, ' ').trim(), 100).replace(/\p{Cs}/gu, '');
