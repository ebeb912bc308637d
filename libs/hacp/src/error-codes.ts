/** No answer could be given. The request itself was not at fault, and sending it again is safe. */
export const OUTAGE_CODES = [
  // The ledger cannot answer just now.
  'ERASURE_UNDER_WAY',
  'ERASURE_UNFINISHED',
  'FINDINGS_BEHIND',
  'INTERNAL_ERROR',
  'OVERLOADED',
  'READ_MODELS_REPLACED',
  'ROLE_NOT_SERVED',
  'SHUTTING_DOWN',
  'STORE_UNAVAILABLE',
  'WRITE_UNCONFIRMED',
  // The ledger cannot answer until its operator acts.
  'CLOCK_JUMPED',
  'EVENT_CORRUPT',
  'EVENT_NOT_UNDERSTOOD',
  'KMS_UNAVAILABLE',
  'LOG_DIVERGED',
  'LOG_MOVED',
  'LOG_ROLLED_BACK',
  'READ_MODELS_DAMAGED',
  'SECRET_DAMAGED',
  'SIGNING_KEY_MISSING',
  // The client, the mirror or the receiver kit cannot answer.
  'APPROVALS_UNREACHABLE',
  'EXTRACTOR_FAILED',
  'LEDGER_CANNOT_RESERVE',
  'LEDGER_UNREACHABLE',
  'MIRROR_CLOSED',
  'PROVIDER_UNREACHABLE',
  'RECEIVER_KEY_UNFIT',
  'RECEIVER_UNREACHABLE',
  'UPSTREAM_UNREACHABLE',
  'VERIFICATION_UNAVAILABLE',
] as const;

/** Something was examined and turned away. */
const REFUSAL_CODES = [
  // JSON
  'DUPLICATE_MEMBER',
  'MALFORMED_JSON',
  'NESTING_TOO_DEEP',
  'NOT_UTF8',
  'NUMBER_NOT_EXACT',
  'NUMBER_NOT_FINITE',
  // HTTP requests
  'BAD_BODY',
  'BAD_QUERY',
  'BAD_REQUEST',
  'FORBIDDEN',
  'HEADERS_TOO_LARGE',
  'MEDIA_TYPE_NOT_SUPPORTED',
  'NOT_FOUND',
  'PAYLOAD_TOO_LARGE',
  'REQUEST_INCOMPLETE',
  'TOO_LARGE',
  'TOO_MANY_LINES',
  'UNAUTHENTICATED',
  'URI_TOO_LONG',
  // Records
  'DECISION_NOT_ATTESTED',
  'ID_CONFLICT',
  'INFERRED_VALUE_NOT_CONFIRMED',
  'MALFORMED_RECORD',
  'NOT_AUTHORIZED_TO_REVOKE',
  'PROOF_MALFORMED',
  'PROOF_MISSING',
  'PROOF_TYPE_NOT_SUPPORTED',
  'TYPE_NOT_SUPPORTED',
  'VERSION_NOT_SUPPORTED',
  // A Mandate that would claim more than the Decision or Mandate above it
  'AUDIENCE_ESCALATION',
  'CONSTRAINT_ESCALATION',
  'DELEGATION_DEPTH_NOT_ATTENUATED',
  'DELEGATION_IDENTITY_DISCONTINUITY',
  'DELEGATION_NOT_PERMITTED',
  'DELEGATION_REFERENCE_MISMATCH',
  'INTENT_PERMISSION_ESCALATION',
  'PERMISSION_ESCALATION',
  'ROOT_CONSTRAINT_ESCALATION',
  'ROOT_ISSUER_NOT_AUTHORIZED',
  'VALIDITY_ESCALATION',
  // Keys and signatures
  'CHAIN_NOT_RECORDED',
  'KEY_COMPROMISED',
  'KEY_CONFLICT',
  'KEY_NEEDS_VOUCHER',
  'KEY_NOT_ACTIVE',
  'KEY_RETIRED',
  'MALFORMED_KEY',
  'PASSPHRASE_NEEDED',
  'PRIVATE_KEY_REFUSED',
  'SIGNATURE_INVALID',
  'SIGNER_NOT_AUTHORIZED',
  'UNKNOWN_KEY',
  'WEAK_KEY',
  // Reservations, outcomes and reviews
  'ACTION_DENIED',
  'ALREADY_RESERVED',
  'ALREADY_SETTLED',
  'BUDGET_EXCEEDED',
  'FINAL_AMOUNT_INVALID',
  'MANDATE_REVOKED',
  'TOO_MANY_REVIEWS',
  // Erasure
  'CHAIN_LIVE',
  'ERASED',
  'ERASURE_OUTDATED',
  'PLAN_CHANGED',
  'UNDER_HOLD',
  // Co-Op entries
  'BAD_SESSION',
  'MALFORMED_ENTRY',
  'SESSION_ERASED',
  // HCP
  'MALFORMED_RESPONSE',
  'MALFORMED_SHAPE',
  'MALFORMED_TOOL_CALL',
  'METHOD_NOT_SUPPORTED',
  'QUESTION_NOT_OPEN',
  'REF_ID_IN_USE',
  'TOO_MANY_KEYS',
  // Webhooks
  'ADDRESS_NOT_ALLOWED',
  'TOO_MANY_WEBHOOKS',
  // Approvals
  'ALREADY_ANSWERED',
  'IDEMPOTENCY_CONFLICT',
  'INVALID_ANSWER',
  'INVITE_INVALID',
  'MALFORMED_MESSAGE',
  'MALFORMED_PROPOSAL',
  'NOT_REVIEWABLE',
  'ORGANIZATION_MISMATCH',
  'RATE_LIMITED',
  'TERMS_CHANGED',
  'TERMS_DIFFER',
  'TOO_MANY_OPEN',
  // The agent's kit
  'OUTCOME_UNKNOWN',
  'TARGET_OUTSIDE_AUDIENCE',
  // Receivers
  'ACTION_FAILED',
  'ACTION_IN_PROGRESS',
  'AGENT_AUTHENTICATION_FAILED',
  'CHAIN_MISMATCH',
  'INVALID_PROOF',
  'INVALID_REVOCATION',
  'MALFORMED_ENVELOPE',
  'OBJECT_NOT_FOUND',
  'RECEIPT_MISMATCH',
  'RECEIPT_NOT_RECORDABLE',
  'STATUS_PROOF_INVALID',
  // The gateway
  'AUTHORITY_PENDING',
  'AUTHORITY_REFUSED',
  'ENVELOPE_MISMATCH',
  'ENVELOPE_MISSING',
  'PATH_NOT_ALLOWED',
  'REVIEW_NEEDED',
  'REVIEW_PENDING',
  'ROUTE_NOT_LISTED',
  'TOOL_CHANGED',
  'TOOL_NOT_LISTED',
  // Checkpoints, proofs and witnesses
  'BODY_MISMATCH',
  'CHECKPOINT_MALFORMED',
  'CHECKPOINT_ORIGIN_MISMATCH',
  'CHECKPOINT_REFUSED',
  'INCLUSION_INVALID',
  'LOG_FORKED',
  'LEDGER_KEY_ENDED',
  'ROTATION_FORKED',
  'ROTATION_INVALID',
  'ROTATION_REFUSED',
  'NOTE_KEY_UNKNOWN',
  'NOTE_MALFORMED',
  'NOTE_SIGNATURE_INVALID',
  'TILES_INVALID',
  'VERIFIER_KEY_MALFORMED',
  'WITNESS_FAILED',
  'WITNESS_MISSING',
  // The ledger's statements and answers
  'FEED_ITEM_MALFORMED',
  'FORMAT_TOO_NEW',
  'STATEMENT_KEY_UNKNOWN',
  'STATEMENT_MALFORMED',
  'STATEMENT_SIGNATURE_INVALID',
  'STATUS_EXPIRED',
  'STATUS_FROM_FUTURE',
  'STATUS_HISTORICAL',
  'STATUS_OF_ANOTHER_CHAIN',
  'UNEXPECTED_ANSWER',
  // Bundles
  'BUNDLE_ALTERED',
  'BUNDLE_INCOMPLETE',
  'BUNDLE_MALFORMED',
  'BUNDLE_TRUNCATED',
  'STATUS_CONTRADICTED',
  'STATUS_MISSING',
  // The command, settings and maintenance
  'BACKUP_UNUSABLE',
  'BAD_SETTING',
  'BAD_TOKEN',
  'BAD_URL',
  'CANNOT_READ',
  'FAILED',
  'KEY_NOT_PINNED',
  'NO_RECORDS',
  'SIGN_IN_FAILED',
  'TARGET_IN_USE',
  'WRONG_CALL',
] as const;

/**
 * Every `code` that this release throws or answers. The command also passes on the operating system's, such as `ENOENT`.
 * A Receipt's reason codes and an audit's findings are not errors, and are not listed.
 *
 * @example
 * const isKnown = ERROR_CODES.some((code) => code === error.code);
 */
export const ERROR_CODES = [...OUTAGE_CODES, ...REFUSAL_CODES] as const;

/**
 * One of this release's error codes.
 *
 * @example
 * if (error.code === ('KEY_RETIRED' satisfies ErrorCode)) rotateKey(); // a misspelling does not compile
 */
export type ErrorCode = (typeof ERROR_CODES)[number];

/**
 * An `ErrorCode`, a newer ledger's code, or one of your own. Editors still suggest the known ones, which they would not
 * for a plain `string`. A test holds this package's own source to `ErrorCode`.
 *
 * @example
 * const codes: AnyErrorCode[] = ['NOT_FOUND', 'MY_OWN_CODE'];
 */
export type AnyErrorCode = ErrorCode | (string & Record<never, never>);
