import { createReadStream, readFileSync } from 'node:fs';
import { trustIn } from '#client';
import { decide, fromNow, HOUR, mandate, party, revoke } from '../../../test/support/cast.js';
import { audit } from '../../../test/support/forge.js';
import {
  device,
  keyChangeEntry as change,
  personalKeyEntry as key,
} from '../../../test/support/personal-keys.js';
import { verifyBundle } from './index.js';

// A ledger that lies about personal keys, and signs what it says.

const ACME = 'did:web:acme.example';
const [phone, laptop, tablet] = ['phone', 'laptop', 'tablet'].map((name) => device(`${ACME}:alice`, name));
const [acme, agent] = [device(ACME, 'device'), party('agent')];
const [first, second, third] = [await key(phone), await key(laptop, phone), await key(tablet, laptop)];
const sparing = ({ verificationMethod }) => ({
  kind: 'key-sparing',
  record: { verificationMethod, spared: true },
});
const terms = { principal: { id: phone.id, type: 'HUMAN', organization: ACME } };
const decision = await decide(phone, terms);
const both = [first, await key(acme)];
const byAcme = await mandate(decision, acme, agent);
const outcomeOf = async (...args) => (await audit(...args)).error?.code ?? 'authentic';

test.each([
  ['keys that vouch for one another', [first, second, third], 'authentic'],
  [
    'a recovery',
    [first, { ...second, record: { ...laptop.key, personal: true, recovery: true } }],
    'authentic',
  ],
  ['a second first key', [first, await key(laptop)], 'KEY_NEEDS_VOUCHER'],
  ['a first key beside an ordinary one', [phone, await key(laptop)], 'KEY_NEEDS_VOUCHER'],
  ['a voucher before its key', [second, first], 'KEY_NEEDS_VOUCHER'],
  ["another person's voucher", [...both, await key(laptop, acme)], 'KEY_NEEDS_VOUCHER'],
  [
    'a voucher for another key',
    [first, { ...second, record: { ...second.record, publicKeyJwk: tablet.key.publicKeyJwk } }],
    'KEY_NEEDS_VOUCHER',
  ],
  ['a voucher by a compromised key', [first, change(phone), second, sparing(laptop)], 'KEY_NEEDS_VOUCHER'],
  [
    'a backdated voucher by a retired key',
    [first, change(phone, 'retired'), await key(laptop, phone, new Date(Date.now() - HOUR))],
    'KEY_NEEDS_VOUCHER',
  ],
  [
    'a retirement that is backdated after the voucher',
    [first, second, change(phone, 'retired', fromNow(-HOUR))],
    'authentic',
  ],
  [
    'a personal key with audiences',
    [{ ...first, record: { ...first.record, audiences: ['a'] } }],
    'MALFORMED_RECORD',
  ],
  [
    'a whole cascade',
    [first, second, third, ...[phone, laptop, tablet].map((each) => change(each))],
    'authentic',
  ],
  ['a spared key', [first, second, third, change(phone), sparing(laptop)], 'authentic'],
  ['no cascade', [first, second, change(phone)], 'BUNDLE_INCOMPLETE'],
  ['half a cascade', [first, second, third, change(phone), change(laptop)], 'BUNDLE_INCOMPLETE'],
  [
    "the person's own chain, in any order",
    [first, await mandate(decision, phone, agent), decision, await revoke(decision, phone)],
    'authentic',
  ],
  ['an attestation by prefix', [...both, await decide(phone, terms, acme)], 'SIGNER_NOT_AUTHORIZED'],
  ["an organization's Mandate", [...both, decision, byAcme], 'SIGNER_NOT_AUTHORIZED'],
  ["an organization's Mandate before its Decision", [...both, byAcme, decision], 'SIGNER_NOT_AUTHORIZED'],
  [
    "an organization's revocation",
    [...both, await revoke(decision, acme), decision],
    'SIGNER_NOT_AUTHORIZED',
  ],
  [
    "an organization's supersession",
    [...both, decision, await decide(acme, { supersedes: [decision.id] })],
    'SIGNER_NOT_AUTHORIZED',
  ],
  ['the same Mandate by an ordinary key', [first, acme, decision, byAcme], 'authentic'],
])('a log with %s', async (_, entries, outcome) => expect(await outcomeOf(entries)).toBe(outcome));

test('a key is personal if the ledger or the auditor says so', async () => {
  const pinning = (more) => ({ partyKeys: [phone.key, { ...acme.key, ...more }] });
  expect(await outcomeOf([...both, decision, byAcme], pinning())).toBe('SIGNER_NOT_AUTHORIZED');
  expect(await outcomeOf([first, acme, decision, byAcme], pinning({ personal: true }))).toBe(
    'SIGNER_NOT_AUTHORIZED',
  );
});

test('the published vector is authentic', async () => {
  const file = (name) => new URL(`../../../test/vectors/ledger/personal-keys/${name}`, import.meta.url);
  const trust = trustIn(readFileSync(file('verifier-key'), 'utf8').trim());
  expect(await verifyBundle(createReadStream(file('bundle.ndjson')), trust)).toMatchObject({
    authentic: true,
    summary: { counts: { 'personal-key': 4, 'key-change': 2, 'key-sparing': 1 } },
  });
});
