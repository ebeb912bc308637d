import { fromNow } from '../../../../../test/support/cast.js';
import { openFeatures } from '../../../../../test/support/feature.js';
import { Administer } from './administer.command.js';
import { GetKey } from './get-key.query.js';
import { ListKeys } from './list-keys.query.js';
import { OperatorEntryLogged } from './operator-entry-logged.event.js';
import { RegistryModule } from './registry.module.js';

const { cast, command, events, query } = await openFeatures(RegistryModule);
const { verificationMethod } = cast.agent;

test('Administer logs a change and announces it, and a repeat does neither', async () => {
  const retire = new Administer(
    {
      kind: 'key-change',
      record: { verificationMethod, change: 'retired', effectiveAt: fromNow(0), reason: 'why' },
    },
    'op',
  );
  const [first, again] = [await command(retire), await command(retire)];
  expect([first.created, again.created]).toEqual([true, false]);
  expect(events.filter((event) => event instanceof OperatorEntryLogged)).toEqual([
    new OperatorEntryLogged('key-change', first.answer.index, 'op'),
  ]);
});

test('GetKey gives a key with what has happened to it', async () => {
  const caller = { tokenId: 'shop', roles: ['status'] };
  expect(await query(new GetKey(verificationMethod, caller))).toEqual({
    ...cast.agent.key,
    retiredAt: expect.any(String),
  });
  await expect(query(new GetKey('absent', caller))).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test('ListKeys lists each key once, in pages', async () => {
  const first = await query(new ListKeys({ limit: 3 }));
  const second = await query(new ListKeys({ cursor: Number(first.next) }));
  expect([...first.items, ...second.items].map(({ controller }) => controller)).toEqual(
    cast.parties.map(({ id }) => id),
  );
});
