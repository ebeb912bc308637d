import { records, signerFor } from '../../../test/support/vectors.js';
import { digestOf, parseRecord, proofOf, signDecision, signRecord } from './index.js';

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
