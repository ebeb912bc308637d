/** A void revocation is logged, as evidence, and reported as a failure, so that nobody takes it for done. */
export const VOID_REVOCATION = {
  code: 'NOT_AUTHORIZED_TO_REVOKE',
  detail: 'the issuer may not revoke that object: the attempt is logged, and has no effect',
} as const;
