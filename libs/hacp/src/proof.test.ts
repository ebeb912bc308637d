import fc from 'fast-check';
import { records, signerFor } from '../../../test/support/vectors.js';
import { canonicalForms, PURPOSES } from './proof.js';
import { canonicalJson, digestOf, parseRecord, proofOf, signDecision, signRecord } from './index.js';

test("signing each of the reference's records again gives the same bytes", async () => {
  for (const record of records) {
    const { proof, attestation, ...payload } = parseRecord(record);
    const { verificationMethod, createdAt } = proofOf(record);
    const args = [signerFor(verificationMethod), new Date(createdAt)];
    expect(
      await (proof ? signRecord(payload, ...args) : signDecision(payload, attestation, ...args)),
    ).toEqual(record);
  }
});

test("each of the reference's Receipts names the digest of an envelope", () => {
  const named = records.filter(({ type }) => type === 'receipt').map(({ actionDigest }) => actionDigest);
  expect(new Set(named)).toEqual(
    new Set(records.filter(({ type }) => type === 'action-envelope').map(digestOf)),
  );
});

test('canonicalForms gives what canonicalising the record and its signing input separately gives', () => {
  const name = fc.oneof(
    fc.constantFrom(
      '__proto__',
      'toJSON',
      '',
      '0',
      '10',
      '9',
      'proof',
      'attestation',
      'a"proof',
      'proof0',
      'z',
    ),
    fc.string({ unit: fc.constantFrom('p', '"', '\\', ',', '\ud800', '\udc00', '😀'), maxLength: 3 }),
  );
  // `copy` plants the record's own proof elsewhere in it, where a search for its text also finds it.
  const extra = fc.tuple(
    name,
    fc.oneof(name, fc.jsonValue({ maxDepth: 2 })),
    fc.constantFrom('', 'copy', 'nest'),
  );
  fc.assert(
    fc.property(
      fc.constantFrom(...records),
      fc.array(extra, { maxLength: 4 }),
      fc.boolean(),
      (base, extras, bare) => {
        const holder = base.type === 'decision' ? 'attestation' : 'proof';
        const kept = { type: base.type, [holder]: base[holder] };
        const record = Object.fromEntries([
          ...extras.map(([key, value, how]) => [key, how === 'copy' ? base[holder] : how ? kept : value]),
          ...Object.entries(bare ? kept : base),
        ]);
        const { proofValue, ...proof } = proofOf(record);
        const payload = { ...record, [holder]: undefined };
        expect(canonicalForms(record)).toEqual({
          json: canonicalJson(record),
          signingInput: canonicalJson({ domain: 'HACP-0.1', payload, proof, purpose: PURPOSES[base.type] }),
        });
      },
    ),
    { seed: 8785, numRuns: 1000 },
  );
});
