import { act, party, revoke } from '../../../../../test/support/cast.js';
import { all, asLines, bytesOf, openFeatures } from '../../../../../test/support/feature.js';
import { LogAdvanced } from '../../core/log-advanced.event.js';
import { IngestModule } from './ingest.module.js';
import { RecordMany } from './record-many.command.js';
import { RecordOne } from './record-one.command.js';

const { cast, command, events } = await openFeatures(IngestModule);

test('RecordOne logs a record once, and the new checkpoint is announced', async () => {
  const bytes = bytesOf(await act(cast.child, cast.sub));
  const [first, again] = [await command(new RecordOne(bytes, 'a')), await command(new RecordOne(bytes, 'b'))];
  expect([first.created, again.created]).toEqual([true, false]);
  expect(again.answer).toEqual(first.answer);
  expect(events.at(-1)).toEqual(new LogAdvanced(first.answer.index + 1, 0));
});

test("RecordOne reports a stranger's revocation as a failure, with the proof that it was logged", async () => {
  await expect(
    command(new RecordOne(bytesOf(await revoke(cast.root, cast.airline)), 'a')),
  ).rejects.toMatchObject({
    code: 'NOT_AUTHORIZED_TO_REVOKE',
    members: { standing: 'void', leaf: { kind: 'revocation' } },
  });
});

test('RecordMany answers each line in order, and a bad one stops nothing', async () => {
  const good = await act(cast.child, cast.sub);
  const lines = asLines([
    { ...good, nonce: 'changed' },
    await act(cast.child, party('unknown')),
    {},
    good,
    good,
  ]);
  const results = (await all(await command(new RecordMany(lines, 'a')))).flat();
  expect(results.map(({ code, result }) => code ?? result)).toEqual([
    'SIGNATURE_INVALID',
    'UNKNOWN_KEY',
    'TYPE_NOT_SUPPORTED',
    'recorded',
    'duplicate',
  ]);
});
