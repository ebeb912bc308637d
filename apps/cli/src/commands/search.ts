import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import { isOutage, RecordPageQuery, type LedgerClient, type Page } from '#client';
import { RecordQuery } from '#evidence';
import { LIMITS } from '#rules';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { queryFrom, withFilters } from '../filters.js';
import { warnIfNoRecord } from '../no-match.js';
import { print, printJsonLine, say, table, warn, wrongCall, type OutputOptions } from '../output.js';
import { describeRecords, RECORD_HEADINGS, recordCells, type DescribedRecord } from '../record-rows.js';

const POLL_MS = 1000;
const MAX_LIMIT = 100_000;

type Search = RecordQuery & { cursor?: string; order?: 'asc' | 'desc' };

interface Options extends ConnectOptions {
  follow?: boolean;
  limit?: string;
}

export function search(program: Command): void {
  withFilters(clientCommand(program, 'search'), RecordQuery)
    .summary('list records, by who did what and when')
    .description('List the records that match every filter, and check the proof of each.')
    .option('--limit <count>', 'at most this many (default: 100)')
    .option('--order <order>', 'asc (the oldest first, the default) or desc')
    .option('--cursor <index>', 'go on after the record with this index')
    .addOption(
      new Option('--follow', 'list all matches, then wait for more; with --json, one on each line').conflicts(
        ['limit', 'order'],
      ),
    )
    .action(async ({ url, token, key, json, follow, limit = '100', ...options }: Options) => {
      if (!/^[1-9]\d*$/.test(limit) || Number(limit) > MAX_LIMIT)
        throw wrongCall(`--limit takes a number from 1 to ${MAX_LIMIT}`);
      const { cursor, order, ...filters } = queryFrom(RecordPageQuery.omit({ limit: true }), options);
      const query = { ...filters, order, cursor: cursor?.toString() };
      const ledger = await connect({ url, token, key });
      if (follow) {
        await warnIfNoRecord(ledger, filters);
        return followRecords(ledger, query, { json });
      }
      const page = await firstRecords(ledger, query, Number(limit));
      if (json) print({ json }, page);
      else if (page.items.length > 0)
        for (const line of table([RECORD_HEADINGS, ...page.items.map(recordCells)])) say(line);
      if (page.items.length === 0) await warnIfNoRecord(ledger, filters);
      if (page.next !== null && !json) warn(`There are more: add --cursor ${page.next}, or raise --limit`);
    });
}

/** A page of large records ends early, so even a small limit may take several. */
async function firstRecords(
  ledger: LedgerClient,
  query: Search,
  limit: number,
): Promise<Page<DescribedRecord>> {
  const items: DescribedRecord[] = [];
  for (let { cursor } = query; ;) {
    const page = await ledger.search({
      ...query,
      cursor,
      limit: Math.min(limit - items.length, LIMITS.itemsPerPage),
    });
    items.push(...(await describeRecords(ledger, page.items)));
    if (page.next === null || items.length >= limit) return { items, next: page.next };
    cursor = page.next;
  }
}

async function followRecords(ledger: LedgerClient, query: Search, { json }: OutputOptions): Promise<never> {
  let { cursor } = query;
  let headings = [RECORD_HEADINGS];
  let isBroken = false;
  for (;;) {
    try {
      const { items, next } = await firstRecords(ledger, { ...query, cursor }, LIMITS.itemsPerPage);
      isBroken = false;
      if (json) items.forEach(printJsonLine);
      else if (items.length > 0) say(...table([...headings, ...items.map(recordCells)]));
      if (items.length > 0) headings = [];
      cursor = items.at(-1)?.index.toString() ?? cursor;
      if (next !== null) continue;
    } catch (error) {
      if (!isOutage(error)) throw error;
      if (!isBroken) warn(`hacp-ledger: ${(error as Error).message}; trying again`);
      isBroken = true;
    }
    await sleep(POLL_MS);
  }
}
