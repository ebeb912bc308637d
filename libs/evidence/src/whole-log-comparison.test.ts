import { act, decide, fromNow, HOUR, mandate, receipt, revoke, story } from '../../../test/support/cast.js';
import { codesOf, signed, textOf, verifyForged, verifyText, wholeLog } from '../../../test/support/forge.js';
import { once } from '../../../test/support/ledger.js';
import { describeScope } from './index.js';

const asOf = fromNow(0);
const cast = await story();
const envelope = await act(cast.child, cast.sub, undefined, { createdAt: fromNow(HOUR) });
const [first, replay] = await Promise.all(
  [1, 2].map(() => receipt(envelope, cast.airline, { evaluatedAt: fromNow(HOUR) })),
);
const revocation = await revoke(cast.root, cast.alice, { effectiveAt: asOf, createdAt: asOf });
const stolen = {
  kind: 'key-change',
  record: {
    change: 'compromised',
    verificationMethod: cast.sub.verificationMethod,
    effectiveAt: fromNow(HOUR / 2),
    reason: 'x',
  },
};
const items = [...cast.parties, ...cast.chain, revocation, envelope, first, replay, stolen];
const log = await wholeLog(items, { asOf });
const indexOf = (item) => 1 + items.indexOf(item);

/** A bundle that selects only `replay`, without some entries, and whose statuses are changed by `restate`. */
async function filtered({ without = [], withheld = [], restate, query } = {}) {
  const lines = log.lines.flatMap((line) => {
    const item = items[line.index - 1];
    if (without.some((each) => each === item || (line.status && each.id === line.objectRef))) return [];
    if (line.status) return restate ? signed({ ...line, ...restate(line) }) : line;
    if (line.type !== 'entry') return line;
    return { ...line, selected: item === replay, body: withheld.includes(item) ? undefined : line.body };
  });
  return { lines: await Promise.all(lines), about: { ...log.about, query: { id: replay.id, ...query } } };
}

async function compare(bundle, whole = log) {
  const text = typeof whole === 'string' ? whole : await textOf(whole);
  return verifyForged(bundle, { against: () => once(Buffer.from(text)) });
}

const unrevoked = () => ({ status: 'NOT_REVOKED', revocation: undefined });

test('a complete bundle keeps its findings and is proved complete, whatever was logged later', async () => {
  const alone = await verifyForged(await filtered());
  const later = [
    await receipt(envelope, cast.airline, { id: replay.id }),
    await revoke(cast.child, cast.agent),
  ];
  for (const added of [[], later.slice(0, 1), later]) {
    const report = await compare(await filtered(), await wholeLog([...items, ...added], { asOf }));
    expect([report.error, report.findings]).toEqual([undefined, alone.findings]);
    expect(describeScope(report.summary).completeness).toBe(
      `proved complete against the whole log at size ${1 + items.length + added.length}`,
    );
  }
  expect(codesOf(alone)).toEqual(expect.arrayContaining(['ALLOW_AFTER_REVOCATION', 'ALLOW_REPLAYED']));
});

test.each([
  ['a match', { without: [replay] }],
  ["a Receipt's envelope", { without: [envelope] }],
  ['the earlier ALLOW that shows a replay', { without: [first] }],
  ["the compromise of the agent's key", { without: [stolen] }],
  ['a revocation, behind a lying status', { without: [revocation], restate: unrevoked }],
  ['a chain and its revocation', { without: [...cast.chain, revocation] }],
])('leaving out %s passes alone, and is proved against the whole log', async (_, { without, restate }) => {
  const bundle = await filtered({ without, restate });
  expect((await verifyForged(bundle)).error).toBeUndefined();
  const { error } = await compare(bundle);
  expect(error).toMatchObject({ code: 'BUNDLE_INCOMPLETE', entries: without.map(indexOf) });
  expect(error.message).toContain(`entry ${indexOf(without[0])} (`);
  expect(error.unchecked).toBeUndefined();
});

test('a party limit excuses only what that party may not see, and no lie in a status', async () => {
  const hidden = { without: [stolen], withheld: [envelope, revocation] };
  const asAirline = { ...hidden, query: { parties: [cast.airline.id] } };
  expect((await compare(await filtered(asAirline))).error).toBeUndefined();
  const postponed = ({ revocation: told }) =>
    told && { revocation: { ...told, effectiveAt: fromNow(9 * HOUR) } };
  for (const restate of [unrevoked, postponed])
    expect((await compare(await filtered({ ...asAirline, restate }))).error.entries).toEqual([
      indexOf(revocation),
    ]);
  const asAlice = { ...hidden, query: { parties: [cast.alice.id] } };
  expect((await compare(await filtered(asAlice))).error.entries).toEqual(
    [revocation, envelope, stolen].map(indexOf),
  );
});

test('a Receipt that is unselected, with the Mandate that would select it left out, is a match left out', async () => {
  const { lines, about } = await filtered({ without: [...cast.chain, revocation] });
  const query = { principal: cast.alice.id, kind: 'receipt' };
  const { error } = await compare({ lines, about: { ...about, query } });
  expect(error.message).toContain(`entry ${indexOf(first)} (receipt ${first.id}) matches the query`);
});

test('another history is a fork, wherever it differs and however long it is', async () => {
  const other = await decide(cast.alice);
  const more = await mandate(other, cast.alice, cast.agent);
  for (const history of [items.with(-1, other), [...items.with(indexOf(first) - 1, other), more]])
    expect((await compare(await filtered(), await wholeLog(history, { asOf }))).error.code).toBe(
      'LOG_FORKED',
    );
});

test('a second file that is older, filtered or altered proves nothing, and the fault is said to be in it', async () => {
  const bundle = await filtered();
  const faults = [
    await compare(bundle, await wholeLog(items.slice(0, -1), { asOf })),
    await compare(bundle, bundle),
    await compare(bundle, (await textOf(log)).replace('100.00', '100.01')),
  ].map(({ error: { code, message, unchecked } }) => [code, message, unchecked]);
  expect(faults).toEqual([
    ['WRONG_CALL', expect.stringContaining('export the whole log again'), true],
    ['WRONG_CALL', expect.stringContaining('is not the whole log'), true],
    ['BODY_MISMATCH', expect.stringMatching(/^in the whole log, line \d+: /), undefined],
  ]);
  const against = () => once(Buffer.from(''));
  expect((await verifyText('', { against })).error.message).toBe('the file is empty');
});
