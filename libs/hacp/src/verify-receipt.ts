import { digestOf } from './canonical.js';
import type { ErrorCode } from './error-codes.js';
import { parseRecord } from './parse-record.js';
import { Refusal } from './refusal.js';
import type { ActionEnvelope, Receipt } from './schemas.js';
import { checkSignedBy, type KeyContext, type SignatureCheck } from './signature-check.js';

const CODES: Record<Exclude<SignatureCheck, 'good'>, ErrorCode> = {
  'unknown key': 'UNKNOWN_KEY',
  'bad signature': 'SIGNATURE_INVALID',
  'wrong signer': 'SIGNER_NOT_AUTHORIZED',
};

/**
 * Returns a Receipt only if the verifier that it names signed it and, if an envelope is given, it answers that one.
 *
 * @example
 * const { verdict } = await verifyReceipt(reply.receipt, { envelope, resolveKeyRecord, verify: verifySignature });
 */
export async function verifyReceipt(
  value: unknown,
  context: KeyContext & { envelope?: ActionEnvelope },
): Promise<Receipt> {
  const receipt = parseRecord(value);
  if (receipt.type !== 'receipt') throw new Refusal('TYPE_NOT_SUPPORTED', 'this is not a Receipt');
  const check = await checkSignedBy(receipt, context);
  if (check !== 'good') throw new Refusal(CODES[check], `the Receipt is not its verifier's: ${check}`);
  if (context.envelope && digestOf(context.envelope) !== receipt.actionDigest) {
    throw new Refusal('RECEIPT_MISMATCH', 'the Receipt answers another envelope');
  }
  return receipt;
}
