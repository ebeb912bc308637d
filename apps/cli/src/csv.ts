import { stringify } from 'csv-stringify/sync';
import { cut } from '#hacp';
import { plain } from './output.js';

// Each function for a cell gives its final text, quoted or not, so that a spreadsheet takes it for the right type.

/** Excel holds 32,767 characters in a cell, and spills the rest into new cells, where a formula could begin. */
const MAX_CELL = 32_000;

/** Makes Excel read the file as UTF-8. */
export const BYTE_ORDER_MARK = '\ufeff';

export const csvLine = (cells: readonly string[]): string => `${cells.join(',')}\r\n`;

/**
 * Text that a spreadsheet would run as a formula, or reformat as a number or date, gets a leading apostrophe. So does a
 * formula after a semicolon, since where that is the list separator Excel starts a new cell there, quotes or not.
 */
export function textCell(text = ''): string {
  const inert = plain(text)
    .replace(/^(?=\s*[=+\-@＝＋－＠\d.(])/, "'")
    .replace(/;(?=[\s"]*[=+\-@＝＋－＠])/g, ";'");
  return stringify([[cut(inert, MAX_CELL)]], { quoted_string: true, eof: false });
}

/** For a count, or the digits that `formatAmount` gives. */
export const numberCell = (value: number | string = ''): string => String(value);

/** Excel takes a UTC time for a date only without its `T` and `Z`, and hides the day if there are milliseconds. */
export function timeCell(time: string): string {
  const [, day, clock] = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)\.\d{3}Z$/.exec(time) ?? [];
  return day ? `${day} ${clock}` : textCell(time);
}
