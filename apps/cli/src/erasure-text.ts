import type { ErasureReport, ErasureRequest, Kept, KeptReason } from '#client';
import { counted } from '#plural';
import { table } from './output.js';

/** The reasons that keep something that was asked for. The others are about what was not. */
const UNDONE: KeptReason[] = ['HELD', 'CHANGED', 'SESSION_SHARED', 'SESSION_NOT_OWN', 'OTHER_PRINCIPAL'];

/** A live chain has not ended before any time, so `before` does not ask for it. */
export const isPartial = ({ keptCounts, more }: ErasureReport, { before }: ErasureRequest): boolean =>
  more || UNDONE.some((reason) => keptCounts[reason]) || (before === undefined && Boolean(keptCounts.LIVE));

/** What goes or went, then what stays, then the sum. The lines are not escaped. */
export const describeErasure = (report: ErasureReport): string[] => [
  ...going(report),
  ...staying(report),
  ...summary(report),
];

function going({ decisions, sessions }: ErasureReport): string[] {
  const rows = decisions.map(({ id, principal = '(erased before)', entries }) => [
    id,
    principal,
    `${entries}`,
  ]);
  return [
    ...section(['DECISION', 'PRINCIPAL', 'ENTRIES'], rows),
    ...section(
      ['CO-OP SESSION'],
      sessions.map((id) => [id]),
    ),
  ];
}

function staying({ kept, keptCounts }: ErasureReport): string[] {
  const rows = kept.map((each) => [subjectOf(each), each.reason, each.detail]);
  const unlisted = Object.values(keptCounts).reduce((sum, count) => sum + count, 0) - kept.length;
  if (unlisted > 0) rows.push([`and ${unlisted} more`, '', `in all: ${counts(keptCounts)}`]);
  return section(['STAYS', 'WHY', ''], rows);
}

function summary({
  state,
  plan,
  entries,
  kinds,
  sessions,
  violations,
  logged,
  more,
}: ErasureReport): string[] {
  if (entries + sessions.length === 0) return ['Nothing to erase.'];
  const parts = [
    `${counted(entries, 'entry', 'entries')} (${counts(kinds)})`,
    ...(sessions.length > 0 ? [counted(sessions.length, 'Co-Op session')] : []),
  ];
  const lines = [`${state === 'planned' ? 'Would erase' : 'Erased'} ${parts.join(' and ')}.`];
  if (violations > 0)
    lines.push(`Among them: ${counted(violations, 'violation')}, which every audit will report as erased.`);
  if (state === 'planned') lines.push(`Plan: ${plan}`);
  else if (logged.length === 1) lines.push(`Logged as entry ${logged[0]}.`);
  else
    lines.push(
      `Logged as ${counted(logged.length, 'entry', 'entries')}, from ${logged[0]} to ${logged.at(-1)}.`,
    );
  if (state === 'logged')
    lines.push(
      'They are no longer served, but the event store has not overwritten them yet.',
      'EventStoreDB never does: there, run hacp-ledger migrate-store --to-stream NAME.',
    );
  if (more) lines.push('That is the limit of one request. Run the command again for the rest.');
  return lines;
}

function subjectOf({ decision, session, entries }: Kept): string {
  if (session !== undefined) return `session ${session}`;
  if (entries === undefined) return decision ?? '';
  return `${counted(entries, 'record')}${decision === undefined ? '' : ` naming ${decision}`}`;
}

const section = (heads: string[], rows: string[][]): string[] =>
  rows.length === 0 ? [] : [...table([heads, ...rows]), ''];

const counts = (byName: Partial<Record<string, number>>): string =>
  Object.entries(byName)
    .map(([name, count = 0]) => counted(count, name, name))
    .join(', ');
