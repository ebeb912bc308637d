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
  type Page,
} from './api.js';
export {
  describeLedger,
  everyItem,
  LedgerClient,
  trustIn,
  type ClientOptions,
  type PageOptions,
} from './client.js';
export { sseFeed, type FeedSource } from './feed-source.js';
export {
  MirrorClosed,
  RevocationMirror,
  WatchedChain,
  type MirrorOptions,
  type Resolvers,
} from './mirror.js';
export { LedgerError, Transport, type Call, type TransportOptions } from './transport.js';
export { whyUnreachable } from './unreachable.js';
export { checkStapledStatus, type HeldChain } from '#evidence';
export { ERROR_CODES, isOutage, Refusal, type AnyErrorCode, type ErrorCode } from '#hacp';
