import { z } from 'zod';
import {
  AnyInclusion,
  checkBody,
  checkInclusion,
  decodeHash,
  describeLeaf,
  formatTooNew,
  FreshnessStatement,
  Leaf,
  openLedgerCheckpoint,
  openStatement,
  StatusStatement,
  type BundleQuery,
  type RecordQuery,
  type KeyHistory,
} from '#evidence';
import {
  checkAs,
  digestOf,
  isObject,
  parseJson,
  parseSignedRecord,
  Refusal,
  sameJson,
  signedDigestOf,
  type ActionEnvelope,
  type ActionOutcome,
  type ForeignRecord,
  type HacpRecord,
  type Reservation,
  Review,
  type Signer,
} from '#hacp';
import { AcceptanceRates, type LogEntry } from '#hcp';
import {
  chainAmong,
  chainDigestOf,
  idOf,
  isWhole,
  KeyState,
  LIMITS,
  parseContent,
  signKeyRotation,
  Usage,
  type KeyRegistration,
  type VouchedKey,
} from '#rules';
import { LoggedReviews, LoggedRotation, Offboarding, type OffboardingRequest } from '#api';
import { verifyConsistency, type Checkpoint, type TreeHead } from '#tlog';
import {
  Acknowledgement,
  Affected,
  ChainAnswer,
  ConsistencyAnswer,
  CoopAcknowledgement,
  ErasedSessions,
  FindingPage,
  type FindingItem,
  type FindingQuery,
  type FindingStreamQuery,
  LoggedInteraction,
  type InteractionQuery,
  ID_PLACEHOLDER,
  IssuedToken,
  LedgerInfo,
  LineResult,
  LoggedCompromise,
  LoggedRecord,
  Me,
  Overview,
  pageOf,
  TokenInfo,
  type KeyCompromise,
  type KeyRetirement,
  type Page,
  type PartyRevocationRequest,
  type PersonalKeyRequest,
  type TokenRequest,
} from './api.js';
import { ErasuresClient } from './erasures.js';
import { followFindings, type FollowOptions } from './follow-findings.js';
import { InParts } from './in-parts.js';
import { SignInClient } from './sign-in.js';
import { following, trustIn, type FollowingTrust, type PinOptions } from './ledger-trust.js';
import { ReceiversClient } from './receivers.js';
import { Transport, type Call, type TransportOptions } from './transport.js';
import { WebhooksClient } from './webhooks.js';

/** An answer is about the present, so a key that has ended never counts for one. */
const CURRENT = { current: true };
const INFO_PATH = '.well-known/hacp-ledger.json';

export interface ClientOptions extends TransportOptions, PinOptions {}

export interface PageOptions {
  cursor?: string;
  limit?: number;
}

/** What a ledger says of itself. The answer is not signed. */
export const describeLedger = async (options: TransportOptions): Promise<LedgerInfo> =>
  expect(LedgerInfo, await new Transport(options).json(INFO_PATH));

/**
 * A ledger's HTTP API. Every proof in an answer is checked against the pinned key, or a key that it
 * has handed over to, before the answer is returned.
 *
 * @example
 * const ledger = new LedgerClient({ url, token, verifierKey });
 * await ledger.record(mandate);
 * const { status } = await ledger.status(mandate.id);
 */
export class LedgerClient {
  readonly trust: FollowingTrust;
  readonly transport: Transport;
  readonly webhooks: WebhooksClient;
  readonly erasures: ErasuresClient;
  readonly signIn: SignInClient;
  private last?: { checkpoint: Checkpoint; history: KeyHistory };
  readonly receivers: ReceiversClient;
  private takesPathId = false;
  /** Under the 1 MiB that nginx allows by default, since a proxy may hang up on a larger request before it answers 413. */
  private readonly lineRequests = new InParts(1_000_000, LIMITS.linesPerRequest);
  private readonly statusRequests = new InParts(LIMITS.recordBytes / 2, LIMITS.idsPerStatusRequest);

  constructor(options: ClientOptions) {
    const pins = trustIn(options.verifierKey);
    this.transport = new Transport(options);
    this.trust = following(pins, this.transport, options.rotations);
    this.webhooks = new WebhooksClient(this.transport);
    this.erasures = new ErasuresClient(this.transport);
    this.signIn = new SignInClient(this.transport);
    this.receivers = new ReceiversClient(this.transport);
  }

  /**
   * Records one object. Sending it again is safe. For a revocation, look at `standing`.
   *
   * @example
   * const { standing } = await ledger.record(revocation);
   */
  async record(record: HacpRecord | ActionOutcome | Review | ForeignRecord): Promise<Acknowledgement> {
    const answer = await this.get(Acknowledgement, 'v1/records', { json: record });
    if (answer.leaf.kind !== record.type) throw wrongAnswer('another kind of entry');
    if (
      answer.record !== undefined &&
      signedDigestOf(parseSignedRecord(answer.record)) !== signedDigestOf(record as HacpRecord)
    ) {
      throw wrongAnswer('another record');
    }
    await this.checkLogged({ record, ...answer });
    return answer;
  }

  /**
   * Records many objects, or a session's Co-Op entries, each given as one line of JSON, and gives a result for each.
   * These results carry no proof. It sends as many requests as it takes, so if it throws, some may be recorded.
   *
   * @example
   * const results = await ledger.recordLines(records.map((record) => JSON.stringify(record)));
   */
  async recordLines(lines: readonly string[], { session }: { session?: string } = {}): Promise<LineResult[]> {
    const [path, call] =
      session === undefined ? ['v1/records', {}] : await this.about('v1/coop', session, '/entries');
    const send = async (some: readonly string[]) => {
      const text = await this.transport.send(path, { ...call, ndjson: `${some.join('\n')}\n` }, (response) =>
        response.text(),
      );
      const results = text.split('\n').filter(Boolean);
      if (results.length !== some.length) throw wrongAnswer(`${results.length} lines, not ${some.length}`);
      return results.map((line) => expect(LineResult, parseJson(line)));
    };
    const results = await this.lineRequests.send(lines, send, ({ code, message: detail }): LineResult => ({
      line: 1,
      result: 'rejected',
      code,
      detail,
    }));
    return results.map((result, i) => ({ ...result, line: i + 1 }));
  }

  /**
   * Claims an action's share of every total above it, and logs the envelope with the reservation. Sending the same
   * reservation again is safe. A refusal is a `LedgerError` with the status 409 or 422. It may follow a grant whose
   * answer was lost, unless `once` turns this client's retries off.
   *
   * @example
   * await ledger.reserve(envelope, await createReservation({ verifier, audience, actionDigest }, signer));
   */
  async reserve(
    envelope: ActionEnvelope,
    reservation: Reservation,
    { once = false } = {},
  ): Promise<Acknowledgement> {
    const answer = await this.get(Acknowledgement, 'v1/reservations', {
      json: { envelope, reservation },
      once,
    });
    // A repeat may be answered with the reservation that this verifier made first.
    const logged = parseSignedRecord(answer.record ?? reservation);
    if (
      answer.leaf.kind !== 'reservation' ||
      logged.type !== 'reservation' ||
      logged.actionDigest !== reservation.actionDigest ||
      logged.verifier !== reservation.verifier
    )
      throw wrongAnswer('another reservation');
    await this.checkLogged({ ...answer, record: logged });
    return answer;
  }

  /**
   * What is reserved under a Decision or Mandate, and what is left. It comes with no proof.
   *
   * @example
   * const { used, left } = await ledger.usage(decision.id);
   */
  async usage(id: string): Promise<Usage> {
    return this.get(Usage, ...(await this.about('v1/usage', id)));
  }

  /** The reviews of an envelope that count, in log order. Each is proved to be logged; check its signature before you act on it. */
  async reviews(actionDigest: string): Promise<Review[]> {
    const { items } = await this.get(LoggedReviews, 'v1/reviews', { query: { actionDigest } });
    for (const logged of items) await this.checkLogged(logged);
    const reviews = items.map(({ record }) => expect(Review, record));
    if (reviews.some((review) => review.actionDigest !== actionDigest)) throw wrongAnswer('another envelope');
    return reviews;
  }

  /**
   * The signed status of one Mandate or Decision. Act only on `NOT_REVOKED`.
   *
   * @example
   * if ((await ledger.status(mandate.id)).status !== 'NOT_REVOKED') deny();
   */
  async status(id: string, options: { at?: string; nonce?: string } = {}): Promise<StatusStatement> {
    const [statement] = await this.statuses([id], options);
    return statement as StatusStatement;
  }

  /**
   * The signed status of each id, in order. Each call sends a new nonce, so an old answer cannot be played back.
   *
   * @example
   * const statements = await ledger.statuses(mandates.map(({ id }) => id));
   */
  async statuses(
    ids: readonly string[],
    { at, nonce = newNonce() }: { at?: string; nonce?: string } = {},
  ): Promise<StatusStatement[]> {
    const ask = async (some: readonly string[]) => {
      const { items } = await this.get(AnyStatuses, 'v1/status', { json: { ids: some, at, nonce } });
      return Promise.all(some.map((objectRef, i) => this.checkStatus(items[i], { objectRef, nonce, at })));
    };
    return this.statusRequests.send(ids, ask, (error) => {
      throw error;
    });
  }

  /**
   * A chain and its status. `keys` comes with no proof.
   *
   * @example
   * const { decision, mandates, status } = await ledger.chain(envelope.mandateRef);
   */
  async chain(id: string): Promise<ChainAnswer> {
    const nonce = newNonce();
    const [path, { query }] = await this.about('v1/chains', id);
    const answer = (await this.get(AnyChain, path, { query: { ...query, nonce } })) as ChainAnswer;
    const { chainDigest } = await this.checkStatus(answer.status, { objectRef: id, nonce, at: undefined });
    const chain = chainAmong(id, [...(answer.decision ? [answer.decision] : []), ...answer.mandates]);
    if (isWhole(chain) && chainDigestOf(chain) !== chainDigest) throw wrongAnswer('another chain');
    return answer;
  }

  async find(idOrDigest: string): Promise<LoggedRecord> {
    const logged = await this.get(LoggedRecord, ...(await this.about('v1/records', idOrDigest)));
    await this.checkLogged(logged);
    const names = [idOf(parseContent(logged.leaf.kind, logged.record)), digestOf(logged.record)];
    if (!names.includes(idOrDigest)) throw wrongAnswer('another record');
    return logged;
  }

  async search(
    query: RecordQuery & PageOptions & { order?: 'asc' | 'desc' } = {},
  ): Promise<Page<LoggedRecord>> {
    const page = await this.get(pageOf(LoggedRecord), 'v1/records', { query: { ...query } });
    for (const logged of page.items) await this.checkLogged(logged);
    return page;
  }

  /** The bytes of a bundle. Check them with `verifyBundle`. */
  bundle(query: BundleQuery = {}): AsyncGenerator<Uint8Array> {
    return this.transport.stream('v1/bundles', { query });
  }

  /**
   * A page of changes to the findings or, with `state: 'open'`, of those that are open now. They come with no proof.
   *
   * @example
   * const { items, cursor } = await ledger.findings({ principal, state: 'open' });
   */
  findings(query: FindingQuery & PageOptions & { order?: 'asc' | 'desc' } = {}): Promise<FindingPage> {
    return this.get(FindingPage, 'v1/findings', { query: { ...query } });
  }

  /**
   * Each change to the findings after a cursor, as it happens.
   *
   * @example
   * for await (const item of ledger.followFindings({ severity: 'violation', cursor })) alert(item);
   */
  followFindings(query: FindingStreamQuery = {}, options: FollowOptions = {}): AsyncGenerator<FindingItem> {
    return followFindings(this.transport, query, options);
  }

  /** What revoking an object or a party would cut off. */
  impact(query: ({ id: string } | { party: string }) & PageOptions): Promise<Page<Affected>> {
    return this.get(pageOf(Affected), 'v1/impact', { query: { ...query } });
  }

  /** Records one HCP log entry. Give the answer's `digest` as a Decision's evidence. */
  async recordCoop(session: string, entry: LogEntry): Promise<CoopAcknowledgement> {
    const [path, call] = await this.about('v1/coop', session, '/entries');
    const answer = await this.get(CoopAcknowledgement, path, { ...call, json: entry });
    await this.checkLogged({ ...answer, record: { session, entry } });
    if (answer.digest !== answer.leaf.digest) throw wrongAnswer('another entry');
    return answer;
  }

  /** Co-Op interactions. They come with no proof. A page may be short, or empty, and still have a next. */
  interactions(query: InteractionQuery & PageOptions = {}): Promise<Page<LoggedInteraction>> {
    return this.get(pageOf(LoggedInteraction), 'v1/coop/interactions', { query: { ...query } });
  }

  acceptanceRates(query: InteractionQuery = {}): Promise<AcceptanceRates> {
    return this.get(AcceptanceRates, 'v1/coop/rates', { query });
  }

  async eraseSession(session: string): Promise<LoggedRecord> {
    const [path, call] = await this.about('v1/coop', session);
    const logged = await this.get(LoggedRecord, path, { ...call, method: 'DELETE' });
    await this.checkLogged({ ...logged, record: { session: digestOf(session) } });
    return logged;
  }

  /** The token's own sessions that have been erased, oldest erasure first. They come with no proof. */
  erasedSessions(options: PageOptions = {}): Promise<ErasedSessions> {
    return this.get(ErasedSessions, 'v1/coop/erasures', { query: { ...options } });
  }

  /** Figures for a dashboard. Only `freshness` is signed. */
  async overview(): Promise<Overview> {
    const overview = await this.get(Overview.extend({ freshness: z.unknown() }), 'v1/overview');
    return {
      ...overview,
      freshness: await openStatement(FreshnessStatement, overview.freshness, this.trust, CURRENT),
    };
  }

  async checkpoint(): Promise<Checkpoint> {
    return this.open(await this.transport.send('log/checkpoint', {}, (response) => response.text()));
  }

  /** Whether the ledger can prove that one tree extends another. */
  async isConsistent(older: TreeHead, newer: TreeHead): Promise<boolean> {
    const { proof } = await this.get(ConsistencyAnswer, 'v1/consistency', {
      query: { from: older.size, to: newer.size },
    });
    return verifyConsistency(older, newer, proof.map(decodeHash));
  }

  registerKey(key: KeyRegistration): Promise<LoggedRecord> {
    return this.administer('v1/keys', key);
  }

  /**
   * Registers a key that speaks for one person and nothing else. A further one needs a `voucher`, or an admin's `recovery`.
   *
   * @example
   * await ledger.registerPersonalKey({ ...laptopKey, voucher: await vouchFor(laptopKey, phoneSigner) });
   */
  async registerPersonalKey(key: PersonalKeyRequest): Promise<LoggedRecord> {
    const logged = await this.administer('v1/keys', { ...key, personal: true });
    const { kind, record } = parseContent(logged.leaf.kind, logged.record);
    if (kind !== 'personal-key' || record.publicKeyJwk.x !== key.publicKeyJwk.x)
      throw wrongAnswer('another key');
    return logged;
  }

  /**
   * Replaces a party's key with one that has the same powers. Store the new private key first. Sending it again is safe.
   *
   * @example
   * const { retiredAt } = await ledger.rotatePartyKey(current, next, { overlapSeconds: 3600 });
   */
  async rotatePartyKey(
    current: Signer,
    next: Signer & VouchedKey,
    { overlapSeconds }: { overlapSeconds: number },
  ): Promise<LoggedRotation> {
    const { origin } = await this.get(LedgerInfo, INFO_PATH);
    if (!this.trust.keys.some(({ name }) => name === origin)) throw wrongAnswer('another ledger');
    const json = await signKeyRotation({ origin, overlapSeconds }, current, next);
    const logged = await this.get(LoggedRotation, 'v1/keys/rotate', { json });
    await this.checkLogged(logged);
    const { verificationMethod, publicKeyJwk } = expect(KeyState, logged.record);
    if (verificationMethod !== next.verificationMethod || publicKeyJwk.x !== next.publicKeyJwk.x)
      throw wrongAnswer('another key');
    return logged;
  }

  /** Ends a party's chains, keys and tokens, and gives those that still stood. It comes with no proof. */
  offboard(request: OffboardingRequest): Promise<Offboarding> {
    return this.get(Offboarding, 'v1/parties/offboard', { json: request });
  }

  retireKey(request: KeyRetirement): Promise<LoggedRecord> {
    return this.administer('v1/keys/retire', request);
  }

  /**
   * Compromises a key, and every key that it vouched for unless `spare` names it. `alsoCompromised` comes with no proof.
   *
   * @example
   * const { alsoCompromised } = await ledger.markKeyCompromised({ verificationMethod: phone, reason, spare: [laptop] });
   */
  async markKeyCompromised(request: KeyCompromise): Promise<LoggedCompromise> {
    return expect(LoggedCompromise, await this.administer('v1/keys/compromise', request));
  }

  revokeParty(request: PartyRevocationRequest): Promise<LoggedRecord> {
    return this.administer('v1/parties/revoke', request);
  }

  /** A registered key and its history. It comes with no proof. */
  async key(verificationMethod: string): Promise<KeyState> {
    return this.get(KeyState, ...(await this.about('v1/keys', verificationMethod)));
  }

  keys(options: PageOptions & { controller?: string } = {}): Promise<Page<KeyState>> {
    return this.get(pageOf(KeyState), 'v1/keys', { query: { ...options } });
  }

  /** Whose the token is. */
  me(): Promise<Me> {
    return this.get(Me, 'v1/me');
  }

  createToken(request: TokenRequest): Promise<IssuedToken> {
    return this.get(IssuedToken, 'v1/tokens', { json: request, once: true });
  }

  async tokens(): Promise<TokenInfo[]> {
    return (await this.get(z.object({ items: z.array(TokenInfo) }), 'v1/tokens')).items;
  }

  deleteToken(id: string): Promise<void> {
    return this.transport.send(`v1/tokens/${encodeURIComponent(id)}`, { method: 'DELETE' }, () =>
      Promise.resolve(),
    );
  }

  private async administer(path: string, request: Record<string, unknown>): Promise<LoggedRecord> {
    const logged = await this.get(LoggedRecord, path, { json: request });
    await this.checkLogged(logged);
    const subject = request.verificationMethod ?? request.party;
    if (idOf(parseContent(logged.leaf.kind, logged.record)) !== subject) throw wrongAnswer('another record');
    return logged;
  }

  private async checkLogged(logged: LoggedRecord): Promise<void> {
    checkBody(logged, logged);
    checkInclusion(logged, await this.open(logged.checkpoint));
  }

  private async checkStatus(
    value: unknown,
    asked: Pick<StatusStatement, 'objectRef' | 'nonce' | 'at'>,
  ): Promise<StatusStatement> {
    const statement = await openStatement(StatusStatement, value, this.trust, CURRENT);
    const { objectRef, nonce, at } = statement;
    if (!sameJson({ objectRef, nonce, at }, asked)) throw wrongAnswer('another question');
    return statement;
  }

  private async open(note: string): Promise<Checkpoint> {
    const history = await this.trust.follower.learn();
    if (this.last?.checkpoint.note === note && this.last.history === history) return this.last.checkpoint;
    const checkpoint = await openLedgerCheckpoint(note, this.trust, CURRENT);
    this.last = { checkpoint, history };
    return checkpoint;
  }

  /** The path and query of a route about one id. An id that a proxy or a URL parser would rewrite goes into the query. */
  private async about(
    route: string,
    id: string,
    rest = '',
  ): Promise<[path: string, call: Pick<Call, 'query'>]> {
    const plain = `${route}/${encodeURIComponent(id)}${rest}`;
    if (!/[/\\%\p{Cc}]|^\.+$/u.test(id)) return [plain, {}];
    // A ledger of the first release would take the placeholder for the id, and act on the wrong thing.
    this.takesPathId ||= (await this.get(LedgerInfo, INFO_PATH)).features?.includes('pathId') ?? false;
    return this.takesPathId ? [`${route}/${ID_PLACEHOLDER}${rest}`, { query: { pathId: id } }] : [plain, {}];
  }

  private async get<T>(schema: z.ZodType<T>, path: string, call?: Call): Promise<T> {
    const answer = await this.transport.json(path, call);
    try {
      return expect(schema, answer);
    } catch (error) {
      await this.refuseNewerEntries(answer);
      throw error;
    }
  }

  /** Tells an entry of a kind that this release does not know, but that is proved to be in the log, from a bad answer. */
  private async refuseNewerEntries(answer: unknown): Promise<void> {
    for (const item of isObject(answer) && Array.isArray(answer.items) ? answer.items : [answer]) {
      const { data: proof } = AnyInclusion.extend({ checkpoint: z.string() }).safeParse(item);
      if (!proof || Leaf.safeParse(proof.leaf).success) continue;
      checkInclusion(proof, await this.open(proof.checkpoint));
      throw formatTooNew(describeLeaf(proof));
    }
  }
}

/** Follows `next` to the end. */
export async function* everyItem<T>(
  fetchPage: (options: PageOptions) => Promise<Page<T>>,
): AsyncGenerator<T> {
  let cursor: string | undefined;
  do {
    const page = await fetchPage({ cursor, limit: 1000 });
    yield* page.items;
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
}

// A statement's shape is checked with its signature, which tells a later version from a bad answer.
const AnyStatuses = z.object({ items: z.array(z.unknown()) });
const AnyChain = ChainAnswer.extend({ status: z.unknown() });

const expect = <T>(schema: z.ZodType<T>, value: unknown): T => checkAs(schema, value, 'UNEXPECTED_ANSWER');
// Not `randomUUID`, which browsers offer only over HTTPS.
const newNonce = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');
const wrongAnswer = (about: string): Refusal =>
  new Refusal('UNEXPECTED_ANSWER', `the ledger's answer is about ${about}`);
