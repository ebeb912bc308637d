import type { Command } from 'commander';
import { FindingStreamQuery, type FindingItem, type FindingQuery, type LedgerClient } from '#client';
import type { RecordQuery } from '#evidence';
import { LIMITS } from '#rules';
import { counted } from '#plural';
import { describeAction } from '../action-words.js';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { queryFrom, withFilters } from '../filters.js';
import { warnIfNoRecord, warnIfPersonAsAgent } from '../no-match.js';
import { print, printJsonLine, say, warn, type OutputOptions } from '../output.js';

export function findings(program: Command): void {
  withFilters(clientCommand(program, 'findings'), FindingStreamQuery)
    .summary('list the violations and notices that the ledger has found')
    .description(
      "List the findings that are open now. They are the ledger's word: export and verify give proof. The filters select by the record that a finding is about.",
    )
    .option('--severity <severity>', 'violation or notice')
    .option('--cursor <cursor>', 'list each change after this cursor instead; 0 is the beginning')
    .option('--follow', 'then wait for changes; with --json, one on each line')
    .action(async ({ url, token, key, json, follow, ...options }: ConnectOptions & { follow?: boolean }) => {
      const { cursor, ...query } = queryFrom(FindingStreamQuery, options);
      const ledger = await connect({ url, token, key });
      await warnIfPersonAsAgent(ledger, query);
      if (follow) return followChanges(ledger, query, cursor, { json });
      const page = await (cursor === undefined
        ? openFindings(ledger, query)
        : everyPage(ledger, query, cursor));
      if (json) print({ json }, page);
      else for (const item of page.items) say(...linesOf(item));
      if (page.items.length === 0 && (await warnIfNoRecord(ledger, recordFiltersOf(query)))) return;
      if (!json) say(`${totalOf(page.items, query, cursor)}. For later changes, add --cursor ${page.cursor}`);
    });
}

interface Listing {
  items: FindingItem[];
  cursor: string;
}

async function everyPage(ledger: LedgerClient, query: FindingQuery, after?: string): Promise<Listing> {
  const items: FindingItem[] = [];
  for (let cursor = after; ;) {
    const page = await ledger.findings({ ...query, cursor, limit: LIMITS.itemsPerPage });
    items.push(...page.items);
    if (page.next === null) return { items, cursor: page.cursor };
    cursor = page.next;
  }
}

/** A finding may be retracted between two pages, so the cursor is the log's size from before the first of them. */
async function openFindings(ledger: LedgerClient, query: FindingQuery): Promise<Listing> {
  const { size } = await ledger.checkpoint();
  const { items } = await everyPage(ledger, { ...query, state: 'open' });
  return { items, cursor: String(size) };
}

async function followChanges(
  ledger: LedgerClient,
  query: FindingQuery,
  after: string | undefined,
  { json }: OutputOptions,
): Promise<void> {
  const show = (item: FindingItem) => (json ? printJsonLine(item) : say(...linesOf(item)));
  const { items, cursor } =
    after === undefined ? await openFindings(ledger, query) : { items: [], cursor: after };
  // The stream begins at the cursor, and so brings any later item itself.
  items.filter(({ logSize }) => logSize <= Number(cursor)).forEach(show);
  if (items.length === 0) await warnIfNoRecord(ledger, recordFiltersOf(query));
  const onOutage = (cause?: Error) =>
    warn(`hacp-ledger: ${cause ? `${cause.message}; trying again` : 'following again'}`);
  for await (const item of ledger.followFindings({ ...query, cursor }, { onOutage })) show(item);
}

const recordFiltersOf = ({ severity, state, ...filters }: FindingQuery): RecordQuery => filters;

function linesOf({ changedAt, state, code, severity, index, message, about }: FindingItem): string[] {
  const details = [describeAction(about), about.principal && `in the name of ${about.principal}`];
  return [
    `${changedAt}  ${state}  ${code} (${severity})  entry ${index}`,
    ...[details.filter(Boolean).join(', '), message].filter(Boolean).map((line) => `  ${line}`),
  ];
}

function totalOf(items: readonly FindingItem[], { severity }: FindingQuery, cursor?: string): string {
  if (cursor !== undefined) return `${counted(items.length, 'change')} after ${cursor}`;
  if (items.length === 0)
    return `Records match, and no ${severity ?? 'finding'} that this token may see is open`;
  if (severity) return `Open: ${counted(items.length, severity)}`;
  const violations = items.filter((item) => item.severity === 'violation').length;
  return `Open: ${counted(violations, 'violation')} and ${counted(items.length - violations, 'notice')}`;
}
