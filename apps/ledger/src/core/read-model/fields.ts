/** The name of the projection that fills `terms`, `aliases` and `periods`. */
export const SEARCH = 'search';

/** What a row of `terms` says about its entry. The numbers are stored, so they never change. */
export const FIELDS = {
  digest: 0,
  id: 1,
  /** A Receipt's `actionDigest`. */
  action: 2,
  signer: 3,
  /** The Decision or Mandate that the entry is, or names. */
  ref: 4,
  /** A Mandate's signer. */
  issuer: 5,
  kind: 6,
  verdict: 7,
  /** The principal or organization of the Decision that the entry is under. */
  owner: 8,
  /** The same, for a Receipt that is under that Decision only by way of its envelope. */
  envelopeOwner: 9,
  /** The subject of a validly delegated Mandate whose chain holds the entry. */
  subject: 10,
  /** One of the audience of such a Mandate. */
  audience: 11,
} as const;

export type Field = keyof typeof FIELDS;

/** Entries in each row of `periods`. */
export const PERIOD_BLOCK = 1024;
