import { isOutage, LedgerError, MirrorClosed, Refusal } from './index.js';

test.each([
  ['an unreachable ledger', new LedgerError(0, 'LEDGER_UNREACHABLE', ''), true],
  ["a newer ledger's 503", new LedgerError(503, 'SOMETHING_NEW', ''), true],
  ["a proxy's 502", new LedgerError(502, 'UNEXPECTED_ANSWER', ''), true],
  ['a closed mirror', new MirrorClosed('STALE'), true],
  ['a replica without the role', new Refusal('ROLE_NOT_SERVED', ''), true],
  ["a newer ledger's 422", new LedgerError(422, 'SOMETHING_NEW', ''), false],
  ['a bad signature', new Refusal('SIGNATURE_INVALID', ''), false],
  ['a bug', new TypeError(''), false],
  ['nothing', undefined, false],
])('whether %s is an outage', (_, error, expected) => {
  expect(isOutage(error)).toBe(expected);
});
