/** The name of the projection that fills `terms`, `aliases` and `periods`. */
export const SEARCH = 'search';

/** What a row of `terms` says about its entry. The numbers are stored, so they never change. */
export const FIELDS = {
  digest: 0,
  id: 1,
  /** The `actionDigest` of a Receipt or an extension record. */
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
  /** The same, for an entry that is under that Decision only by way of its envelope. */
  envelopeOwner: 9,
  /** The subject of a validly delegated Mandate whose chain holds the entry. */
  subject: 10,
  /** One of the audience of such a Mandate. */
  audience: 11,
  /** The values with which the filters `agent`, `receiver` and `action` select the entry. */
  agent: 12,
  receiver: 13,
  actionType: 14,
  /** An envelope's agent and nonce. */
  nonce: 15,
  /** For an extension record: the Mandate that its envelope names, and that envelope's agent. */
  envelopeRef: 16,
  envelopeAgent: 17,
} as const;

export type Field = keyof typeof FIELDS;

/** The fields of which a later entry can make a row true. Such a row counts only in a log that holds its `since`. */
export const LATE_FIELDS: readonly Field[] = [
  'owner',
  'envelopeOwner',
  'subject',
  'audience',
  'agent',
  'receiver',
  'actionType',
  'envelopeRef',
  'envelopeAgent',
];

/** Entries in each row of `periods`. */
export const PERIOD_BLOCK = 1024;
