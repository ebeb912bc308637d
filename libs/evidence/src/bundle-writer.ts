import { canonicalJson } from '#hacp';
import { BundleTally, type BundleStatement, type CheckpointLine, type EntryLine } from './bundle-format.js';
import { signStatement, type LedgerSigner } from './statement.js';
import type { StatusStatement } from './status-statement.js';

export type BundleLine = CheckpointLine | EntryLine | StatusStatement;

/** Turns groups of lines into a bundle's text, and closes it with the signed statement. */
export async function* writeBundle(
  groups: AsyncIterable<BundleLine[]> | Iterable<BundleLine[]>,
  about: Pick<BundleStatement, 'query' | 'checkpoint' | 'asOf'>,
  signer: LedgerSigner,
): AsyncGenerator<string> {
  const tally = new BundleTally();
  for await (const lines of groups) {
    let text = '';
    for (const line of lines) {
      const json = canonicalJson(line);
      tally.add(json, line.type === 'entry' ? line.leaf.kind : undefined);
      text += `${json}\n`;
    }
    if (text) yield text;
  }
  const statement = await signStatement(
    { type: 'bundle', ...about, ...tally.total() },
    signer,
    new Date(about.asOf),
  );
  yield `${canonicalJson(statement)}\n`;
}
