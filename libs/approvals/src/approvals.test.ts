import { verifySignature } from '#ed25519';
import { publicKeyOf } from '#hacp';
import { party, usd } from '../../../test/support/cast.js';
import {
  applyChanges,
  changesBetween,
  confirmationMessage,
  credentialsOf,
  isCallSigned,
  keyWithCode,
  LimitChanges,
  pairingCodeOf,
  readConfirmation,
  signCall,
} from './index.js';

const terms = {
  principal: { id: 'alice', type: 'HUMAN' },
  intent: { type: 'order.place', statement: 'Order laptops.' },
  constraints: { maxAmount: usd('30000') },
  mandate: { subject: 'agent', audience: ['shop'], notAfter: '2030-01-01T00:00:00Z', maxDelegationDepth: 0 },
};

test('a confirmation whose terms were changed under its digest is refused', () => {
  const shown = { refId: 'r', terms, communication: 'c', rationale: 'why', fieldSources: [] };
  const message = structuredClone(confirmationMessage(shown));
  expect(readConfirmation(message)).toMatchObject(shown);
  message.params.hacp.terms.constraints.maxAmount.value = '90000';
  expect(() => readConfirmation(message)).toThrow(expect.objectContaining({ code: 'TERMS_DIFFER' }));
});

test('changes replace or add limits, and are reported by path', () => {
  const changed = applyChanges(terms, { constraints: { maxAmount: usd('25000'), maxQuantity: 20 } });
  expect(changesBetween(terms, changed)).toEqual([
    { path: '/constraints/maxAmount', from: usd('30000'), to: usd('25000') },
    { path: '/constraints/maxQuantity', to: 20 },
  ]);
});

test.each([
  {},
  { constraints: {} },
  { mandate: { subject: 'another' } },
  { constraints: { maxAmount: usd('25,000') } },
  { constraints: { maxQuantity: -1 } },
])('%j is no change of limits', (changes) => expect(LimitChanges.safeParse(changes).success).toBe(false));

test('a signature covers one call to one origin', async () => {
  const alice = party('alice');
  const call = { method: 'POST', target: '/v1/inbox/requests/1/answer', json: { text: 'No.' } };
  const credentials = credentialsOf(await signCall('https://a.example', call, alice));
  const covers = (given, made) => isCallSigned(given, made, publicKeyOf(alice.key), verifySignature);
  expect(await covers(credentials, call)).toBe(true);
  expect(await covers({ ...credentials, origin: 'https://b.example' }, call)).toBe(false);
  for (const other of [
    { method: 'GET' },
    { target: '/v1/inbox' },
    { json: { text: 'Yes.' } },
    { json: undefined },
  ])
    expect(await covers(credentials, { ...call, ...other })).toBe(false);
});

test.each([undefined, 'Bearer abc', 'HACP-Person', 'HACP-Person !', 'HACP-Person e30', 'HACP-Person _w'])(
  'the header %p is unauthenticated',
  (header) =>
    expect(() => credentialsOf(header)).toThrow(expect.objectContaining({ code: 'UNAUTHENTICATED' })),
);

test('a pairing code finds its own key however it is typed, and no other', () => {
  const [phone, other] = [party('alice'), party('alice')];
  const typed = pairingCodeOf(phone.key).toLowerCase().replaceAll('-', ' ').replaceAll('0', 'o');
  expect(keyWithCode([other, phone], typed)).toBe(phone);
  expect(keyWithCode([other], typed)).toBeUndefined();
});
