import type { LedgerRecord } from '#rules';
import type { EventStore } from '#storage';
import { firstBatch } from '../core/first-entry.js';
import { withHeader } from '../core/format/event.js';
import { readBatches, replay } from '../core/format/replay.js';
import { Trees } from '../core/format/trees.js';
import type { OpenOptions } from '../core/open.js';
import { appendAll } from './copy.js';

/**
 * Writes a log that begins with `record` and then has the source's entries, each with its own index, leaf and body.
 * Only the roots differ, so records keep their recorded times, feed items their bytes and Co-Op entries their keys.
 */
export async function writeSuccessor(
  source: EventStore,
  target: EventStore,
  record: LedgerRecord,
  { onProgress, size }: OpenOptions & { size: number },
): Promise<void> {
  const [old, trees] = [new Trees(), new Trees()];
  const first = firstBatch(record, Date.now());
  replay(old, { events: await source.read([0]) }, () => undefined);
  replay(trees, { events: first }, () => undefined);
  await appendAll(target, 0, first);

  while (old.log.size < size) {
    const start = old.log.size;
    const batches = await readBatches(source, start, size);
    const resealed = [...batches.events];
    replay(old, batches, ({ header, leaf, leafHash }) => {
      const index = trees.log.size;
      trees.append(leafHash, header.feed, leaf.kind);
      const event = resealed[index - start];
      if (event && header.seal)
        resealed[index - start] = withHeader(event, { ...header, seal: trees.roots() });
    });
    await appendAll(target, start, resealed);
    onProgress?.(old.log.size, size);
  }
}
