import { isObject } from './canonical.js';
import { Refusal } from './refusal.js';
import { isInForce } from './revocation-time.js';
import { Revocation } from './schemas.js';
import { checkSignedBy, type KeyContext } from './signature-check.js';
import type { RevocationResolver } from './examine-action.js';

export interface RevocationRecords extends KeyContext {
  resolveRecords(objectRef: string): readonly unknown[] | Promise<readonly unknown[]>;
  authorizeIssuer(objectRef: string, issuer: string): boolean | Promise<boolean>;
}

/**
 * Answers from revocation records that you keep yourself. A record whose issuer may not revoke the object is
 * ignored. An invalid one whose issuer may do so denies the action. A revocation still counts after its key is compromised.
 */
export const revocationsFromRecords = (source: RevocationRecords): RevocationResolver => ({
  async isRevoked(objectRef, at) {
    for (const value of await source.resolveRecords(objectRef)) {
      if (
        !isObject(value) ||
        typeof value.issuer !== 'string' ||
        !(await source.authorizeIssuer(objectRef, value.issuer))
      )
        continue;
      const record = value as unknown as Revocation;
      const isSound =
        Revocation.safeParse(value).success &&
        record.objectRef === objectRef &&
        (await checkSignedBy(record, source)) === 'good';
      if (!isSound) throw new Refusal('INVALID_REVOCATION', 'a revocation record is damaged');
      if (isInForce(record, at.getTime())) return true;
    }
    return false;
  },
});
