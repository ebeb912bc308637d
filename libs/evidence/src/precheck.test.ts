import { act, receipt, revoke, story } from '../../../test/support/cast.js';
import { textOf, trust, verifyText, wholeLog } from '../../../test/support/forge.js';
import { precheck } from './precheck.js';
import { verifyBundle } from './verify-bundle.js';

const cast = await story();
const envelope = await act(cast.child, cast.sub);
const allow = await receipt(envelope, cast.airline);
const before = [...cast.parties, ...cast.chain, await revoke(cast.root, cast.airline)];
const bundleOf = async (...more) => textOf(await wholeLog([...before, ...more]));
const honest = await wholeLog([...before, envelope, allow]);
const text = await textOf(honest);
const lastLine = (change) => textOf({ ...honest, lines: honest.lines.with(-1, change(honest.lines.at(-1))) });

const elsewhere = (batch) => precheck(structuredClone(batch), trust.verify);

test.each([
  ['is honest', text, undefined],
  ['has a member that a later release added', lastLine((line) => ({ ...line, hint: 1 })), undefined],
  ['gained a member after it was signed', text.replace(/"index":10,/, '$&"hint":1,'), 'BUNDLE_ALTERED'],
  ['has an edited record', text.replace('"ALLOW"', '"DENY"'), 'BODY_MISMATCH'],
  [
    'has a short proof',
    lastLine((line) => ({ ...line, inclusion: line.inclusion.slice(1) })),
    'INCLUSION_INVALID',
  ],
  [
    'spells a hash without padding',
    lastLine((line) => ({ ...line, inclusion: line.inclusion.map((hash) => hash.slice(0, -1)) })),
    'BUNDLE_MALFORMED',
  ],
  ['repeats a member', text.replace(/"index":10,/, '$&$&'), 'DUPLICATE_MEMBER'],
  [
    'repeats an entry',
    textOf({ ...honest, lines: [...honest.lines, honest.lines.at(-1)] }),
    'BUNDLE_ALTERED',
  ],
  ['logs a forged Receipt', bundleOf(envelope, { ...allow, verdict: 'DENY' }), 'SIGNATURE_INVALID'],
  ['logs a record under another kind', bundleOf({ kind: 'receipt', record: envelope }), 'MALFORMED_RECORD'],
  [
    "logs a Receipt in another party's name",
    receipt(envelope, cast.sub, { verifier: cast.airline.id }).then((each) => bundleOf(envelope, each)),
    'SIGNER_NOT_AUTHORIZED',
  ],
])(
  'a bundle that %s gets one report, wherever it is prechecked and if it is not',
  async (_, bundle, code) => {
    const offloads = [
      undefined,
      elsewhere,
      async () => [],
      () => Promise.reject(new Error('the thread died')),
    ];
    const [first, ...others] = await Promise.all(
      offloads.map(async (offload) => verifyText(await bundle, { offload })),
    );
    expect(first.error?.code).toBe(code);
    expect(others).toEqual([first, first, first]);
  },
);

test('a signature that is good under a wrongly guessed key does not count', async () => {
  const forged = await receipt(envelope, { ...cast.airline, sign: cast.sub.sign });
  const offload = (batch) =>
    elsewhere({ ...batch, publicKeys: batch.publicKeys.map(() => cast.sub.key.publicKeyJwk.x) });
  expect((await verifyText(await bundleOf(envelope, forged), { offload })).error.code).toBe(
    'SIGNATURE_INVALID',
  );
});

test('every signed record of an honest bundle passes the precheck, signature included', async () => {
  const results = [];
  const offload = async (batch) => (results.push(...(await elsewhere(batch))), results);
  await verifyText(text, { offload });
  expect(results.filter((result) => result?.signedBy)).toHaveLength(cast.chain.length + 3);
});

test('a fault is reported though the file breaks off after it', async () => {
  async function* source() {
    yield Buffer.from(text.replace('"ALLOW"', '"DENY"'));
    throw new Error('the disk failed');
  }
  expect((await verifyBundle(source(), trust, { offload: elsewhere })).error.code).toBe('BODY_MISMATCH');
});
