import { act, fromNow, HOUR, party, receipt, story } from '../../../test/support/cast.js';
import { outcome, reservation, review } from '../../../test/support/extensions.js';
import { audit, entryOf, verifyForged, wholeLog } from '../../../test/support/forge.js';

const cast = await story({ constraints: { maxUses: 5 } });
const envelope = await act(cast.child, cast.sub);
const asked = await receipt(envelope, cast.airline, { verdict: 'REVIEW' });
const [approval, reserved, allow, failed, succeeded] = await Promise.all([
  review(asked, cast.alice),
  reservation(envelope, cast.airline),
  receipt(envelope, cast.airline),
  outcome(envelope, cast.airline, 'FAILED'),
  outcome(envelope, cast.airline),
]);
const authority = [...cast.parties, ...cast.chain];
const log = await wholeLog([...authority, envelope, asked, approval, reserved, allow, succeeded, failed]);
const placeOf = (record) => log.lines.findIndex(({ body }) => body?.record === record);

test('an observer is shown the envelope, its extension records in log order, and its Receipts', async () => {
  const seen = [];
  const observer = { entry: ({ record }) => seen.push(record), status() {} };
  const { summary } = await verifyForged(log, { observer });
  expect(seen.slice(-7)).toEqual([envelope, approval, reserved, succeeded, failed, asked, allow]);
  expect(summary).toMatchObject({ wholeLog: true, actions: { total: 2 }, counts: { outcome: 2, review: 1 } });
});

test.each([
  ['a later outcome ahead of the first', failed, succeeded],
  ['a reservation ahead of its envelope', reserved, envelope],
  ['a Receipt ahead of an outcome', allow, failed],
  ['a review among the Mandates', approval, cast.child],
])('%s is refused', async (_, moved, before) => {
  const lines = log.lines
    .toSpliced(placeOf(moved), 1)
    .toSpliced(placeOf(before), 0, log.lines[placeOf(moved)]);
  expect((await verifyForged({ ...log, lines })).error.code).toBe('BUNDLE_MALFORMED');
});

test('an extension record that the query matches must be selected, and have its body', async () => {
  for (const record of [approval, reserved, failed])
    for (const change of [{ selected: false }, { body: undefined }]) {
      const lines = log.lines.with(placeOf(record), { ...log.lines[placeOf(record)], ...change });
      const about = { ...log.about, query: { decision: cast.decision.id, agent: cast.sub.id } };
      expect((await verifyForged({ lines, about })).error.code).toBe('BUNDLE_INCOMPLETE');
    }
});

test.each([
  ['with its envelope', [envelope]],
  ['with no envelope', []],
])('an extension record is authentic only if its key stood when it was logged, %s', async (_, before) => {
  const { verificationMethod } = cast.airline;
  const change = (how) => ({
    kind: 'key-change',
    record: { change: how, verificationMethod, effectiveAt: fromNow(HOUR), reason: 'x' },
  });
  const late = entryOf(failed, { recordedAt: fromNow(2 * HOUR) });
  const codeOf = async (...items) => (await audit([...authority, ...before, ...items])).error?.code;
  expect([
    await codeOf(change('retired'), failed),
    await codeOf(failed, change('compromised')),
    await codeOf(change('retired'), late),
    await codeOf(change('compromised'), failed),
    await codeOf({ ...failed, result: 'SUCCEEDED' }),
    await codeOf(await outcome(envelope, { ...cast.sub, id: cast.airline.id })),
    await codeOf(await outcome(envelope, party('unregistered'))),
    await codeOf({ ...failed, v: 2 }),
  ]).toEqual([
    ...[undefined, undefined, 'KEY_RETIRED', 'KEY_COMPROMISED'],
    ...['SIGNATURE_INVALID', 'SIGNER_NOT_AUTHORIZED', 'UNKNOWN_KEY', 'FORMAT_TOO_NEW'],
  ]);
});
