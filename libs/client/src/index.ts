export {
  Acknowledgement,
  Affected,
  ChainAnswer,
  ConsistencyAnswer,
  ConsistencyQuery,
  CoopAcknowledgement,
  Decimal,
  FeedPage,
  FeedQuery,
  FindingItem,
  FindingPage,
  FindingQuery,
  FindingStreamQuery,
  ID_PLACEHOLDER,
  ImpactQuery,
  InteractionPageQuery,
  InteractionQuery,
  IssuedToken,
  KeyCompromise,
  KeyRetirement,
  LedgerInfo,
  LineResult,
  LoggedInteraction,
  LoggedRecord,
  Overview,
  pageOf,
  Paging,
  PartyRevocationRequest,
  PastCheckpoint,
  Problem,
  RecordPageQuery,
  Role,
  Session,
  StatusAnswers,
  StatusOptions,
  StatusRequest,
  TokenInfo,
  TokenRequest,
  Webhook,
  WebhookAttempt,
  WebhookAttempts,
  WebhookEvent,
  WebhookReplay,
  WebhookRequest,
  WebhookRotation,
  WebhookWithSecret,
  type Page,
} from './api.js';
export { describeLedger, everyItem, LedgerClient, type ClientOptions, type PageOptions } from './client.js';
export { fetchRotations, following, trustIn, type FollowingTrust, type PinOptions } from './ledger-trust.js';
export type { FollowOptions } from './follow-findings.js';
export { sseFeed, type FeedSource } from './feed-source.js';
export {
  MirrorClosed,
  RevocationMirror,
  WatchedChain,
  type MirrorOptions,
  type Resolvers,
} from './mirror.js';
export type { SignInClient } from './sign-in.js';
export { LedgerError, Transport, type Call, type TransportOptions } from './transport.js';
export { whyUnreachable } from './unreachable.js';
export type { Delivery, ReceiversClient } from './receivers.js';
export type { LoggedRotation, Offboarding, OffboardingRequest, ReceiverInfo, ReceiverList } from '#api';
export type { WebhooksClient } from './webhooks.js';
export { checkStapledStatus, type HeldChain, type RotationStore } from '#evidence';
export { ERROR_CODES, isOutage, Refusal, type AnyErrorCode, type ErrorCode } from '#hacp';
export {
  ErasedIds,
  ErasureReport,
  ErasureRequest,
  Hold,
  HoldRelease,
  HoldRequest,
  Kept,
  KeptReason,
  PlacedHold,
} from '#api';
export type { ErasuresClient } from './erasures.js';
export { readErasedIds } from './erased-ids.js';
