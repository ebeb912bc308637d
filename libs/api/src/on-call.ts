import { z } from 'zod';
import { Count } from '#evidence';
import { Digest, Id, Time } from '#hacp';
import { LoggedRecord, TokenInfo } from './schemas.js';

// Rotating a party's key, offboarding, and which receivers hold the feed.

export const LoggedRotation = LoggedRecord.extend({
  retiredAt: Time.describe('When the old key stops signing'),
});
export type LoggedRotation = z.infer<typeof LoggedRotation>;

export const OffboardingRequest = z.strictObject({
  party: Id,
  reason: z.string().min(1).max(1000),
  compromise: z.boolean().optional().describe('Compromise its keys, in place of retiring them'),
  dryRun: z.boolean().optional().describe('Give the answer, and change nothing'),
});
export type OffboardingRequest = z.infer<typeof OffboardingRequest>;

/** What an offboarding ends. It lists nothing that had ended before. */
export const Offboarding = z.object({
  party: Id,
  revokesParty: z.boolean().describe('False if the party was revoked before'),
  keys: z.array(Id),
  tokens: z.array(TokenInfo).describe('Those whose only party it is'),
  sharedTokens: z.array(TokenInfo).describe('Those that name other parties too. They stay'),
  sharedKeys: z.array(Id).describe("Other parties' ids for its keys. Only a compromise ends them"),
  signIn: z
    .enum(['person', 'party'])
    .optional()
    .describe(
      'With single sign-on: whether the block reaches the person, or only callers whose one party it is',
    ),
  isOrganization: z
    .boolean()
    .describe("Its keys can attest other people's Decisions. Only a compromise ends those chains"),
});
export type Offboarding = z.infer<typeof Offboarding>;

/** The request header in which a mirror gives its secret when it reads the feed. */
export const MIRROR_HEADER = 'hacp-mirror';

export const MirrorSecret = z
  .string()
  .regex(/^[\w-]{16,128}$/, 'expected 16 to 128 letters, digits, - or _')
  .describe('Random, and new each time that the mirror starts. Only its holder can report for that mirror');

export const FeedPosition = z.strictObject({
  mirror: MirrorSecret,
  name: z.string().min(1).max(200).optional().describe('What `receivers` calls the mirror'),
  count: Count.describe('How many items it holds, under a freshness statement'),
  lastItem: Digest.optional().describe('The digest of the last of those, unless there is none'),
  stopped: z.literal(true).optional().describe('It answers no more checks, and may be forgotten'),
});
export type FeedPosition = z.infer<typeof FeedPosition>;

export const ReceiverInfo = z.object({
  id: z.string().optional().describe('Absent for a token that nothing has been heard from'),
  token: z.object({ id: Id, name: z.string().optional() }),
  name: z.string().optional(),
  state: z.enum(['current', 'behind', 'silent', 'unreported']),
  count: Count.optional().describe('How many feed items it last reported'),
  heardAt: Time.optional(),
});
export type ReceiverInfo = z.infer<typeof ReceiverInfo>;

export const ReceiverList = z.object({
  count: Count.describe('The items in the feed, with every one that was acknowledged before the request'),
  items: z.array(ReceiverInfo),
});
export type ReceiverList = z.infer<typeof ReceiverList>;
