import { decodeUtf8, digestOf, isObject } from '#hacp';
import { isAction, parseContent, summarizeEntry, type ActionSummary, type Content } from '#rules';
import type { TreeHead } from '#tlog';
import { linesOfBundle } from './bundle-file.js';
import { EntryLine } from './bundle-format.js';
import { checkBody, checkInclusion } from './leaf.js';

/**
 * Reads a verified bundle again, to say who did what in a few of its actions' entries. This way `verifyBundle`
 * need not keep every action for the sake of those that turn out to have a finding. The file may have changed meanwhile,
 * so each line that is used is proved against `tree` again.
 */
export async function summarizeActionsAt(
  indexes: Iterable<number>,
  source: AsyncIterable<Uint8Array>,
  tree: TreeHead,
): Promise<Map<number, ActionSummary>> {
  const wanted = new Set<unknown>(indexes);
  const summaries = new Map<number, ActionSummary>();
  let lastEnvelope: object | undefined;
  for await (const lines of linesOfBundle(source)) {
    for (const { bytes = new Uint8Array() } of lines) {
      if (wanted.size === 0) return summaries;
      const line: unknown = JSON.parse(decodeUtf8(bytes));
      if (!isObject(line) || !isObject(line.leaf)) continue;
      if (line.leaf.kind === 'action-envelope' && line.body) lastEnvelope = line;
      if (!wanted.delete(line.index)) continue;
      const summary = summaryOf(
        provedContentOf(line, tree),
        lastEnvelope && provedContentOf(lastEnvelope, tree),
      );
      if (summary) summaries.set(Number(line.index), summary);
    }
  }
  return summaries;
}

function provedContentOf(value: unknown, tree: TreeHead): Content | undefined {
  const line = EntryLine.parse(value);
  if (!line.body) return undefined;
  checkInclusion(line, tree);
  checkBody(line.body, line);
  return parseContent(line.leaf.kind, line.body.record);
}

function summaryOf(content?: Content, before?: Content): ActionSummary | undefined {
  if (!content || !isAction(content.kind)) return undefined;
  const envelope = before?.kind === 'action-envelope' ? before.record : undefined;
  return summarizeEntry(content, (digest) =>
    envelope && digestOf(envelope) === digest ? envelope : undefined,
  );
}
