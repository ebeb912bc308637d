import type { Authority } from '#approvals';
import { cut } from '#hacp';
import { counted } from '#plural';
import type { Terms } from '#rules';
import type { InboxClient } from './inbox-client.js';
import { shown, type TermLine } from './terms-in-words.js';
import { unreservedWarning, usageUnder, usedOnly } from './usage.js';

const MOST_READ = 5;

export const COUNT_STARTS_AGAIN =
  'If you sign, the count starts again. None of this is taken off the new limits.';

/** What has been used under the Decisions that these terms supersede. What cannot be read is said to be so. */
export async function supersededInWords(
  inbox: Pick<InboxClient, 'authority'>,
  { supersedes = [] }: Terms,
): Promise<TermLine[]> {
  const lines: TermLine[] = [];
  // One at a time, since the service bounds a person's reads.
  for (const id of supersedes.slice(0, MOST_READ)) {
    const found = await inbox.authority({ decision: id }).then(
      ({ items }) => items.find(({ decision }) => decision.id === id) ?? 'It is no Decision of yours.',
      () => UNREAD,
    );
    lines.push(...(typeof found === 'string' ? [line(id, 'Earlier Decision', id, found)] : linesOf(found)));
  }
  const more = supersedes.length - MOST_READ;
  return more > 0 ? [...lines, line('', 'Not shown', counted(more, 'more Decision'))] : lines;
}

const UNREAD = 'What it has used could not be read.';

function linesOf(authority: Authority): TermLine[] {
  const { decision, status } = authority;
  const usage = usageUnder(authority, decision);
  const notes = [
    status === 'REVOKED' ? 'It is revoked.' : 'It is not revoked.',
    usage ? usage.length === 0 && 'It has no total, so the ledger has kept no count.' : UNREAD,
    unreservedWarning(authority),
  ];
  return [
    line(
      decision.id,
      'Earlier Decision',
      decision.intent.statement.trim() || decision.id,
      notes.filter(Boolean).join(' '),
    ),
    ...(usage ?? []).map((each) =>
      line(`${decision.id}/${each.name}`, each.label, status === 'REVOKED' ? usedOnly(each) : each.text),
    ),
  ];
}

const line = (at: string, label: string, text: string, caution?: string): TermLine => ({
  path: `/supersedes/${at}`,
  label,
  text: shown(cut(text, 300)),
  caution,
});
