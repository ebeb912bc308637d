import { createReadStream, readFileSync } from 'node:fs';
import { trustIn } from '#client';
import { vouchFor } from '#rules';
import { fromNow, HOUR, party } from '../../../test/support/cast.js';
import { audit } from '../../../test/support/forge.js';
import { device, keyChangeEntry as change, personalKeyEntry } from '../../../test/support/personal-keys.js';
import { successorEntry } from '../../../test/support/successor-keys.js';
import { verifyBundle } from './index.js';

// A ledger that lies about a party's rotation, and signs what it says.

const old = party('shop', { audiences: ['https://shop.example'], activatedAt: fromNow(-2 * HOUR) });
const [next, third, thief] = ['2', '3', 'thief'].map((name) => device(old.id, name));
const successor = await successorEntry(old, next);
const changed = (changes) => successorEntry(old, next, changes);
const without = (member) => ({ kind: 'key', record: { ...successor.record, [member]: undefined } });
const phone = device('did:web:alice.example', 'phone');
const REFUSED = 'KEY_NEEDS_VOUCHER';

test.each([
  ['a successor', [old, successor, change(old, 'retired')], 'authentic'],
  [
    'two in a row',
    [old, successor, await successorEntry({ ...next, key: successor.record }, third)],
    'authentic',
  ],
  ['a successor before its key', [successor, old], REFUSED],
  ['a further audience', [old, await changed({ audiences: ['https://shop.example', 'x'] })], REFUSED],
  ['a further prefix', [old, await changed({ attestsFor: ['did:'] })], REFUSED],
  ['no activation', [old, without('activatedAt')], REFUSED],
  ["another party's successor", [old, await successorEntry(old, party('other'))], REFUSED],
  ['a voucher for another key', [old, await changed({ publicKeyJwk: thief.key.publicKeyJwk })], REFUSED],
  ["a device's voucher", [old, await changed({ voucher: await vouchFor(next.key, old) })], REFUSED],
  [
    'an ordinary successor of a personal key',
    [await personalKeyEntry(phone), await successorEntry(phone, device(phone.id, '2'))],
    REFUSED,
  ],
  ['a rotation after a compromise', [old, change(old), successor], 'KEY_COMPROMISED'],
  [
    'a backdated rotation after a retirement',
    [old, change(old, 'retired'), await successorEntry(old, next, {}, new Date(Date.now() - HOUR))],
    'KEY_RETIRED',
  ],
  [
    'a rotation that escapes a retirement',
    [old, change(old, 'retired', fromNow(HOUR)), successor],
    'KEY_RETIRED',
  ],
  ['a compromise that reaches the successor', [old, successor, change(old), change(next)], 'authentic'],
  ['a compromise that does not', [old, successor, change(old)], 'BUNDLE_INCOMPLETE'],
])('a log with %s', async (_, entries, outcome) =>
  expect((await audit(entries)).error?.code ?? 'authentic').toBe(outcome),
);

test('the published vector is authentic', async () => {
  const file = (name) => new URL(`../../../test/vectors/ledger/successor-keys/${name}`, import.meta.url);
  const trust = trustIn(readFileSync(file('verifier-key'), 'utf8').trim());
  expect(await verifyBundle(createReadStream(file('bundle.ndjson')), trust)).toMatchObject({
    authentic: true,
    summary: { counts: { key: 6, 'key-change': 5 } },
  });
});
