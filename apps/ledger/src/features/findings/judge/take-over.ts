import type { FindingIndex, FindingWriter } from '../../../core/index.js';
import { openAmong, parseRow, toldOf } from '../stored-finding.js';

/** Becomes the only writer of the findings, and puts in order what the last one, or an earlier release, left. */
export async function takeOver(
  writer: FindingWriter,
  stored: FindingIndex,
  pause: () => Promise<void>,
): Promise<void> {
  const itemsAbout = async (indexes: number[]) => (await stored.about(indexes)).map(parseRow);
  await writer.claim(async (indexes, size) =>
    openAmong((await itemsAbout(indexes)).filter(({ logSize }) => logSize <= size)),
  );
  for (; ; await pause()) {
    const indexes = await stored.withoutSources(128);
    if (indexes.length === 0) return;
    const items = await itemsAbout(indexes);
    await writer.noteSources(
      indexes,
      items.flatMap((row) => toldOf(row).map((source) => ({ source, idx: row.index }))),
    );
  }
}
