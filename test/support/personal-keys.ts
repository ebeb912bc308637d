import { vouchFor } from '#rules';
import { fromNow, party } from './cast.js';

/** A new key of the person with this id. Like a `party`, it is a `Signer`, and `key` is what registers it. */
export function device(id, name) {
  const made = party(name, {}, id);
  const verificationMethod = `${id}#${name}`;
  return { ...made, verificationMethod, key: { ...made.key, verificationMethod } };
}

/** The request that registers a device's key, vouched for by another if one is given. */
export const enrolment = async ({ key }, voucherBy, at) => ({
  ...key,
  personal: true,
  ...(voucherBy && { voucher: await vouchFor(key, voucherBy, at) }),
});

export const personalKeyEntry = async (...how) => ({ kind: 'personal-key', record: await enrolment(...how) });

export const keyChangeEntry = (
  { verificationMethod },
  change = 'compromised',
  effectiveAt = fromNow(-1000),
) => ({
  kind: 'key-change',
  record: { verificationMethod, change, effectiveAt, reason: 'why' },
});
