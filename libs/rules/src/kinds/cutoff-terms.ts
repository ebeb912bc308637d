/** What a record that can end a chain says about it. */
export type CutoffTerms = { effectiveAt: string; createdAt: string } & (
  | { cause: 'revocation'; id: string; objectRef: string; issuer: string }
  | { cause: 'key-compromise'; verificationMethod: string }
  | { cause: 'party-revocation'; party: string }
);
