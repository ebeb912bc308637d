import { z } from 'zod';
import {
  Base64Hash,
  Body,
  Count,
  FreshnessStatement,
  Inclusion,
  RecordQuery,
  StatusStatement,
} from '#evidence';
import { Decision, Digest, Id, Mandate, Time } from '#hacp';
import { Flag, Interaction, Outcome } from '#hcp';
import { FeedItem, KeyState, LIMITS, PersonalKeyRecord, Predecessor, Standing, Status } from '#rules';
import { SignInInfo } from './sign-in.js';

// The HTTP contract. Each schema gives a type, the server's validation and an entry in the OpenAPI document.

/** A whole number in a query string. */
export const Decimal = z
  .string()
  .regex(/^(0|[1-9]\d{0,14})$/, 'expected a whole number')
  .transform(Number);

/** Stands in a path for an id that is given in the query, as `pathId`. */
export const ID_PLACEHOLDER = '-';

const Reason = z.string().min(1);

export const Paging = z.strictObject({
  cursor: Decimal.optional().describe("The previous page's `next`"),
  limit: Decimal.pipe(z.number().min(1).max(LIMITS.itemsPerPage)).optional().describe('100 unless given'),
});
export type Paging = z.infer<typeof Paging>;

export interface Page<T> {
  items: T[];
  next: string | null;
}
export const pageOf = <T extends z.ZodType>(item: T) =>
  z.object({ items: z.array(item), next: z.string().nullable() });

/** RFC 9457. */
export const Problem = z.looseObject({
  title: z.string(),
  status: z.int(),
  code: z.string(),
  detail: z.string(),
});

export const LedgerInfo = z.object({
  origin: Id,
  verifierKey: Id.describe('The key that signs now'),
  nextVerifierKey: Id.optional().describe('During a rotation: the new key, which signs too'),
  formerVerifierKeys: z.array(Id).optional().describe('The keys that rotations have ended, oldest first'),
  freshnessWindowSeconds: z.int(),
  predecessor: Predecessor.optional().describe('For a log that was restored under a new origin'),
  limits: z.record(z.string(), z.int()),
  features: z.array(z.string()).optional().describe('What the API has gained since its first release'),
  signIn: SignInInfo.optional().describe('Present if the ledger takes tokens from an identity provider'),
});
export type LedgerInfo = z.infer<typeof LedgerInfo>;

export const Acknowledgement = Inclusion.extend({
  id: Id,
  submitter: z.string(),
  salt: z.string(),
  checkpoint: z.string(),
  standing: Standing.optional().describe('For a revocation'),
  record: z.unknown().optional().describe('The record as logged, unless it is exactly what was sent'),
});
export type Acknowledgement = z.infer<typeof Acknowledgement>;

export const LoggedRecord = Acknowledgement.extend(Body.shape);
export type LoggedRecord = z.infer<typeof LoggedRecord>;

export const LineResult = z.object({
  line: z.int(),
  result: z.enum(['recorded', 'duplicate', 'rejected']),
  id: Id.optional(),
  index: Count.optional(),
  digest: Digest.optional().describe("For a Co-Op entry: what a Decision's evidence names it by"),
  standing: Standing.optional(),
  code: z.string().optional(),
  detail: z.string().optional(),
  retry: z.literal(true).optional().describe('The ledger failed, not the record: send it again'),
});
export type LineResult = z.infer<typeof LineResult>;

export const RecordPageQuery = z.strictObject({
  ...RecordQuery.shape,
  ...Paging.shape,
  order: z.enum(['asc', 'desc']).optional().describe('By log index; asc unless given'),
});
export type RecordPageQuery = z.infer<typeof RecordPageQuery>;

export const StatusOptions = z.strictObject({
  at: Time.max(LIMITS.timeCharacters).optional().describe('Ask about a moment in history'),
  nonce: z.string().min(1).max(256).optional().describe('Signed into the answer'),
});
export type StatusOptions = z.infer<typeof StatusOptions>;
export const StatusRequest = StatusOptions.extend({
  ids: z.array(Id).min(1).max(LIMITS.idsPerStatusRequest),
});
export const StatusAnswers = z.object({ items: z.array(StatusStatement) });

export const ChainAnswer = z.object({
  decision: Decision.nullable(),
  mandates: z.array(Mandate).describe('Root first'),
  keys: z.array(KeyState),
  status: StatusStatement,
});
export interface ChainAnswer extends Omit<z.infer<typeof ChainAnswer>, 'decision' | 'mandates'> {
  decision: Decision | null;
  mandates: Mandate[];
}

export const ImpactQuery = Paging.extend({ id: Id.optional(), party: Id.optional() }).refine(
  ({ id, party }) => (id === undefined) !== (party === undefined),
  'give either id or party',
);
export type ImpactQuery = z.infer<typeof ImpactQuery>;
export const Affected = z.object({
  id: Id,
  kind: z.enum(['decision', 'mandate']),
  holder: Id.describe("A Decision's principal or a Mandate's subject"),
  status: Status,
});
export type Affected = z.infer<typeof Affected>;

export const ConsistencyQuery = z.strictObject({ from: Decimal, to: Decimal.optional() });
export const ConsistencyAnswer = z.object({ proof: z.array(Base64Hash) });
export const PastCheckpoint = z.object({ size: Count, signedAt: Time, checkpoint: z.string() });

export const KeyRetirement = z.strictObject({ verificationMethod: Id, reason: Reason, at: Time.optional() });
export type KeyRetirement = z.infer<typeof KeyRetirement>;
export const KeyCompromise = z.strictObject({
  verificationMethod: Id,
  reason: Reason,
  since: Time.optional(),
  spare: z
    .array(Id)
    .max(LIMITS.listItems)
    .optional()
    .describe('Keys that it vouched for and that stay good, with those that they vouched for'),
});
export type KeyCompromise = z.infer<typeof KeyCompromise>;
export const LoggedCompromise = LoggedRecord.extend({
  alsoCompromised: z
    .array(Id)
    .optional()
    .describe("The key's other ids, and the keys that it vouched for and that were not spared"),
});
export type LoggedCompromise = z.infer<typeof LoggedCompromise>;
export const KeyPageQuery = Paging.extend({ controller: Id.optional().describe("Only this party's keys") });
export type KeyPageQuery = z.infer<typeof KeyPageQuery>;
export const PartyRevocationRequest = z.strictObject({ party: Id, reason: Reason, since: Time.optional() });
export type PartyRevocationRequest = z.infer<typeof PartyRevocationRequest>;

export const Role = z.enum([
  'admin',
  'writer',
  'reader',
  'status',
  'feed',
  'disclose',
  'agent',
  'registrar',
  'revoker',
  'privacy',
]);
export type Role = z.infer<typeof Role>;
export const TokenRequest = z.strictObject({
  name: z.string().min(1).max(200),
  roles: z.array(Role).min(1).max(16),
  parties: z
    .array(Id)
    .min(1)
    .max(100)
    .optional()
    .describe(
      "Limits what the token may read. An agent's one party is its identity, and a registrar reaches the ids under its own",
    ),
  expiresAt: Time.optional(),
});
export type TokenRequest = z.infer<typeof TokenRequest>;
export const TokenInfo = z.object({ id: Id, ...TokenRequest.shape, createdAt: Time });
export type TokenInfo = z.infer<typeof TokenInfo>;
export const IssuedToken = TokenInfo.extend({ token: z.string().describe('Shown only now') });
export type IssuedToken = z.infer<typeof IssuedToken>;

/** Whose a token is. */
export const Me = z.object({
  id: Id,
  roles: z.array(z.string()),
  parties: z.array(Id).optional(),
});
export type Me = z.infer<typeof Me>;

export const PersonalKeyRequest = PersonalKeyRecord.omit({ personal: true });
export type PersonalKeyRequest = z.infer<typeof PersonalKeyRequest>;

export const ErasedSessions = z.object({
  items: z.array(z.object({ session: Digest.describe("The digest of the session's id") })),
  next: z.string().nullable(),
  cursor: z.string().describe('Where to go on from, on the last page too'),
});
export type ErasedSessions = z.infer<typeof ErasedSessions>;

export const FeedQuery = z.strictObject({
  from: Decimal.optional().describe('The first seq wanted; 0 unless given'),
});
export const FeedPage = z.object({ items: z.array(FeedItem), freshness: FreshnessStatement });
export type FeedPage = z.infer<typeof FeedPage>;

export const Session = z.string().min(1).max(1024);

export const CoopAcknowledgement = Acknowledgement.omit({ standing: true, record: true }).extend({
  digest: Digest.describe("The leaf's digest, which a Decision's evidence names the entry by"),
  flags: z.array(Flag).describe('How its interactions break the protocol, so far'),
});
export type CoopAcknowledgement = z.infer<typeof CoopAcknowledgement>;

export const InteractionQuery = z.strictObject({
  session: Session.optional(),
  decision: Id.optional().describe("Interactions with an entry that is this Decision's evidence"),
  outcome: Outcome.optional(),
  from: Time.optional().describe('By startedAt; inclusive'),
  to: Time.optional().describe('Exclusive'),
});
export type InteractionQuery = z.infer<typeof InteractionQuery>;
export const InteractionPageQuery = z.strictObject({
  ...InteractionQuery.shape,
  ...Paging.shape,
  cursor: z
    .string()
    .regex(/^\d{1,15}(\.\d{1,10})?$/, "expected a page's next")
    .transform(Number)
    .optional()
    .describe("The previous page's `next`"),
});

export const LoggedInteraction = Interaction.extend({
  session: Session,
  entries: z.array(z.object({ index: Count, digest: Digest, submitter: z.string() })),
});
export type LoggedInteraction = z.infer<typeof LoggedInteraction>;

export const Overview = z.object({
  parties: z.array(Id).optional().describe('Present if the token reads only what concerns these parties'),
  freshness: FreshnessStatement,
  witnesses: z.array(
    z.object({ name: z.string(), size: Count.optional().describe('The last size that it cosigned') }),
  ),
  verdicts: z.object({
    receipts: Count.describe('How many of the newest Receipts were counted'),
    outliers: Count.optional().describe(
      'How many of those are in no bucket, being dated far from the others',
    ),
    stepMs: Count,
    buckets: z.array(
      z.object({
        start: z.int().describe('Milliseconds since 1970, by evaluatedAt'),
        ALLOW: Count,
        REVIEW: Count,
        DENY: Count,
      }),
    ),
  }),
});
export type Overview = z.infer<typeof Overview>;
