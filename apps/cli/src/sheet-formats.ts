import { ACTION_COLUMNS, type ActionRow, type Sheet } from '#evidence';
import { cut } from '#hacp';
import { counted } from '#plural';
import { ACTION_HEADINGS, actionCells, moneyText } from './action-words.js';
import { BYTE_ORDER_MARK, csvLine, numberCell, textCell, timeCell } from './csv.js';
import { plain, table } from './output.js';
import { describeUsage, USAGE_COLUMNS, type UsageRow } from './usage-rows.js';

// A sheet may be longer than a string can be, so each format gives it a row at a time.

export function* sheetCsv({ rows }: Sheet): Generator<string> {
  yield BYTE_ORDER_MARK + csvLine(ACTION_COLUMNS);
  for (const row of rows) yield csvLine(ACTION_COLUMNS.map((column) => cellOf(row, column)));
}

function cellOf(row: ActionRow, column: keyof ActionRow): string {
  switch (column) {
    case 'time':
      return timeCell(row.time);
    case 'amount':
    case 'charged':
    case 'index':
      return numberCell(row[column]);
    case 'findings':
      return textCell(row.findings.join(' '));
    default:
      return textCell(row[column]);
  }
}

export const sheetJson = ({ rows }: Sheet): Generator<string> => jsonOf(rows, ACTION_COLUMNS);

/** An array with an object for each row. Each has every column, with `null` for an empty cell. */
function* jsonOf<Row>(rows: readonly Row[], columns: readonly (keyof Row)[]): Generator<string> {
  yield '[';
  for (const [i, row] of rows.entries()) {
    const cells = Object.fromEntries(columns.map((column) => [column, row[column] ?? null]));
    yield `${i === 0 ? '' : ','}\n  ${plain(JSON.stringify(cells))}`;
  }
  yield '\n]\n';
}

export function* sheetTable({ rows }: Sheet): Generator<string> {
  if (rows.length === 0) return;
  const cells = rows.map((row) => [
    String(row.index),
    row.time,
    ...actionCells(row),
    moneyText(row.currency, row.charged) || '-',
    row.outcome ?? '-',
    cut(row.principal ?? '-'),
    row.findings.join(' '),
  ]);
  for (const line of table([
    ['INDEX', 'TIME', ...ACTION_HEADINGS, 'CHARGED', 'OUTCOME', 'PRINCIPAL', 'FINDINGS'],
    ...cells,
  ]))
    yield `${plain(line)}\n`;
  yield '\n';
}

export function* usageCsv(rows: readonly UsageRow[]): Generator<string> {
  yield BYTE_ORDER_MARK + csvLine(USAGE_COLUMNS);
  for (const { id, kind, total, currency, limit, used, left, complete } of rows)
    yield csvLine([
      ...[id, kind, total, currency].map(textCell),
      ...[limit, used, left].map(numberCell),
      String(complete),
    ]);
}

export const usageJson = (rows: readonly UsageRow[]): Generator<string> => jsonOf(rows, USAGE_COLUMNS);

export function* usageText(rows: readonly UsageRow[]): Generator<string> {
  for (const row of rows) yield `${plain(describeUsage(row))}\n`;
  yield rows.length === 0 ? 'No Decision or Mandate in the bundle has a total.\n\n' : '\n';
}

/** Rows for the table of a verdict's scope. */
export function totalRows({ totals, withoutAmount, reserved, reservedWithoutAmount }: Sheet): string[][] {
  const sums = totals.map(
    ({ currency, charged, actions }) => `${moneyText(currency, charged)}, for ${counted(actions, 'action')}`,
  );
  if (withoutAmount > 0)
    sums.push(
      `unknown for ${counted(withoutAmount, 'allowed action')} with no envelope, or no amount that can be read`,
    );
  const held = [
    ...reserved.map(
      ({ currency, amount, actions }) => `${moneyText(currency, amount)}, for ${counted(actions, 'action')}`,
    ),
    ...(reservedWithoutAmount > 0
      ? [`no stated amount, for ${counted(reservedWithoutAmount, 'action')}`]
      : []),
  ];
  return [
    ...(sums.length > 0 ? sums : ['nothing']).map((sum) => ['  charged', sum]),
    ...held.map((sum) => ['  reserved', `${sum} with no ALLOW, which may have run and is not charged`]),
  ];
}
