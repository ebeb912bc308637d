import { CLOCK_SKEW_MS, HACP_TYPES, keyUseFault, PURPOSES } from './index.js';

const NOON = '2026-01-01T12:00:00.000Z';
const noon = Date.parse(NOON);
const faultOf = (history, use) =>
  keyUseFault({ verificationMethod: 'k', controller: 'c', publicKeyJwk: { x: '' }, ...history }, use)?.code;

test.each([
  ['record', ['action-envelope', 'receipt']],
  ['rely', ['revocation']],
])('to %s, a compromised key is accepted only for %j, however old the proof', (to, types) => {
  const isAccepted = (purpose) => !faultOf({ compromisedSince: NOON }, { to, purpose, signedAt: 0 });
  expect(HACP_TYPES.filter((type) => isAccepted(PURPOSES[type]))).toEqual(types);
  expect([isAccepted(undefined), isAccepted('other')]).toEqual([false, false]);
});

test.each([
  [{ activatedAt: NOON }, noon - 1, 'KEY_NOT_ACTIVE'],
  [{ activatedAt: NOON }, noon, undefined],
  [{ activatedAt: NOON }, NaN, 'KEY_NOT_ACTIVE'],
  [{ retiredAt: NOON }, noon - 1, undefined],
  [{ retiredAt: NOON }, noon, 'KEY_RETIRED'],
  [{ retiredAt: NOON }, NaN, 'KEY_RETIRED'],
])('a key with %j, signing a Mandate at %d: %s', (history, signedAt, code) => {
  for (const to of ['record', 'rely'])
    expect(faultOf(history, { to, purpose: PURPOSES.mandate, signedAt })).toBe(code);
});

test("an envelope that arrives after its key's retirement can be recorded, but not relied on", () => {
  const use = { purpose: PURPOSES['action-envelope'], signedAt: noon - 1 };
  const arriving = (to, receivedAt) => faultOf({ retiredAt: NOON }, { ...use, to, receivedAt });
  const late = noon + CLOCK_SKEW_MS;
  expect([arriving('rely', late - 1), arriving('rely', late), arriving('record', late)]).toEqual([
    undefined,
    'KEY_RETIRED',
    undefined,
  ]);
});
