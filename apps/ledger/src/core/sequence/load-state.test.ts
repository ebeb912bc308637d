import { contentOf } from '#rules';
import { Stores } from '#storage';
import { act, story } from '../../../../../test/support/cast.js';
import { tempDir } from '../../../../../test/support/processes.js';
import { loadConfig } from '../../config/config.js';
import { submissionOf } from '../format/submission.js';
import { openCore } from '../open.js';
import { StateLoader } from './load-state.js';

test('a repeat is found wherever its digest is: in the index, in memory, or too far behind for either', async () => {
  const config = loadConfig({ LEDGER_DATA_DIR: tempDir() });
  const stores = await Stores.open(config);
  const { ledger, stop } = await openCore(stores, config, { projects: false });
  const { child, sub } = await story();
  await ledger.append(submissionOf({ kind: 'key', record: sub.key }, 'test'));
  const [indexed, recent, unseen] = await Promise.all(
    [1, 2, 3].map(async () => submissionOf(contentOf(await act(child, sub)), 'test')),
  );
  await (await ledger.append(indexed)).snapshot.search();
  const { snapshot } = await ledger.append(recent);

  for (const maxInMemory of [1, 0]) {
    const { digests } = await new StateLoader(stores.readModels, async () => 0, maxInMemory).load(snapshot, [
      indexed,
      recent,
      unseen,
    ]);
    expect([...digests]).toEqual([
      [indexed.recordDigest, 2],
      [recent.recordDigest, 3],
    ]);
  }
  await stop();
  await stores.close();
});
