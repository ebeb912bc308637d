import { accept, ask } from '../../../../../test/support/coop.js';
import { all, asLines, bytesOf, openFeatures, OPERATOR } from '../../../../../test/support/feature.js';
import { EraseSession } from '../erasure/erase-session.command.js';
import { ErasureModule } from '../erasure/index.js';
import { RegistryModule } from '../registry/registry.module.js';
import { CoopModule } from './coop.module.js';
import { FindInteractions } from './find-interactions.query.js';
import { RecordEntries } from './record-entries.command.js';
import { RecordEntry } from './record-entry.command.js';

const { command, query } = await openFeatures(CoopModule, ErasureModule, RegistryModule);
const found = async () =>
  (await all(await query(new FindInteractions({ session: 's' }, OPERATOR)))).map(({ item }) => item);

test('RecordEntry and RecordEntries log a question and its answer, which FindInteractions joins', async () => {
  const { answer } = await command(new RecordEntry('s', bytesOf(ask('r')), OPERATOR));
  const results = await all(
    await command(new RecordEntries(asLines([accept('r', 5), {}]), () => 's', OPERATOR)),
  );
  expect(results.flat().map(({ code, result }) => code ?? result)).toEqual(['recorded', 'MALFORMED_ENTRY']);
  expect(await found()).toMatchObject([
    { refId: 'r', entries: [{ index: answer.index }, { index: answer.index + 1 }] },
  ]);
});

test('after EraseSession nothing is found, and nothing is taken', async () => {
  await command(new EraseSession('s', 'admin'));
  expect(await found()).toEqual([]);
  await expect(command(new RecordEntry('s', bytesOf(ask('t')), OPERATOR))).rejects.toMatchObject({
    code: 'SESSION_ERASED',
  });
});
