import { shown } from '#inbox';
import { escaped } from './draft.js';

/** Scripts that have letters which pass for Latin ones. */
const IMITATES_LATIN = /[\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}\p{sc=Cherokee}\p{sc=Lisu}\p{sc=Coptic}]/u;

/** What is left of a text once the differences that are hard to see are taken out. */
const outlineOf = (text: string): string =>
  shown(text)
    .normalize('NFKC')
    .replace(/[\s\u2800\p{Default_Ignorable_Code_Point}]/gu, '')
    .replace(/[\p{Pd}−]/gu, '-')
    .replace(/[\p{Pi}\p{Pf}"`]/gu, "'")
    .replace(/[I|]/g, 'l')
    .replace(/O/g, '0');

/** The options that a person could mistake for another of them. */
export function lookAlikesIn(options: readonly string[]): Set<string> {
  const all = [...new Set(options)].map((option) => ({ option, outline: outlineOf(option) }));
  const counts = new Map<string, number>();
  for (const { outline } of all) counts.set(outline, (counts.get(outline) ?? 0) + 1);
  const latinLengths = new Set(
    all.flatMap(({ outline }) => (/\p{sc=Latin}/u.test(outline) ? outline.length : [])),
  );
  const isDoubtful = (outline: string) =>
    counts.get(outline) !== 1 || (IMITATES_LATIN.test(outline) && latinLengths.has(outline.length));
  return new Set(all.flatMap(({ option, outline }) => (isDoubtful(outline) ? option : [])));
}

/** A text in ASCII alone, so that no two texts are spelled alike. */
export const spelled = (text: string): string => JSON.stringify(text).replace(/[^\x20-\x7e]/g, escaped);
