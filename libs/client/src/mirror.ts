import { z } from 'zod';
import {
  chainOfHeld,
  FreshnessStatement,
  KeyEnded,
  openStatement,
  shapeTest,
  type HeldChain,
  type KeyHistory,
} from '#evidence';
import {
  checkAs,
  isObject,
  isOutage,
  MAX_CHAIN_LENGTH,
  Refusal,
  type ActionEnvelope,
  type Decision,
  type ForeignRecord,
  type Mandate,
} from '#hacp';
import {
  applies,
  chainAmong,
  FeedItem,
  isWhole,
  judge,
  target,
  targetsOf,
  type Chain,
  type CutoffsAt,
  type Judgement,
} from '#rules';
import { bloomHash } from './bloom-filter.js';
import { FeedCopy, type Clocks, type Closure } from './feed-copy.js';
import { sseFeed, type FeedSource } from './feed-source.js';
import { following, trustIn, type FollowingTrust, type PinOptions } from './ledger-trust.js';
import { PositionReporter } from './position-reporter.js';
import { Transport, type TransportOptions } from './transport.js';

const CHECK_EVERY_MS = 250;
const MAX_PAUSE_MS = 2000;

/** Looks objects up by id, as the reference SDK's resolvers do. */
export interface Resolvers<M = Mandate, D = Decision> {
  resolveMandate(id: string): M | undefined | null | Promise<M | undefined | null>;
  resolveDecision(id: string): D | undefined | null | Promise<D | undefined | null>;
}

export interface MirrorOptions extends Partial<TransportOptions>, PinOptions {
  /** Server-Sent Events from `url` unless given. With another source, `url` is used only to fetch what it loses, and to report. */
  source?: FeedSource;
  /** What `hacp-ledger receivers` calls this mirror, such as its host's name. */
  name?: string;
  /** Close sooner than the ledger's freshness window demands. */
  maxAgeMs?: number;
  /** Needed by `isRevoked`. */
  resolvers?: Resolvers<Mandate | ForeignRecord, Decision | ForeignRecord>;
  /** Told of failures that the mirror recovers from by itself. */
  onError?: (error: unknown) => void;
  clocks?: Clocks;
}

const ADVICE: Partial<Record<MirrorClosed['reason'], string>> = {
  STALE: ": no fresh statement has come, or this machine's clock is ahead of the ledger's",
  CLOCK_BEHIND: ": this machine's clock is over a minute behind the ledger's. Set whichever is wrong",
  FORMAT_TOO_NEW: ': the feed has a form that this release does not know. Upgrade hacp-ledger',
};

// Messages are checked one by one, so that a later version is told from a forgery.
const AnyPage = z.object({ items: z.array(z.unknown()), freshness: z.unknown() });
const AnyItem = z.object({ v: z.int().min(1), seq: z.int().min(0) });
const isFeedItem = shapeTest(FeedItem);

/**
 * Thrown when the mirror cannot tell whether a chain is revoked. Treat the action as not allowed, and try again.
 *
 * @example
 * try {
 *   mirror.check({ decision, mandates });
 * } catch (error) {
 *   if (error instanceof MirrorClosed) console.warn(error.reason); // such as 'STALE'
 * }
 */
export class MirrorClosed extends Refusal {
  /** `cause` is why the feed could not be read, if that is known. */
  constructor(
    readonly reason: Closure | 'UNPROVEN_ITEM',
    cause?: unknown,
  ) {
    const why = (ADVICE[reason] ?? '') + (cause instanceof Error ? `. Last failure: ${cause.message}` : '');
    super('MIRROR_CLOSED', `the revocation mirror is closed (${reason})${why}`, cause ? { cause } : {});
  }
}

/**
 * A chain, and perhaps an envelope, hashed once so that any number of checks can skip that work.
 *
 * @example
 * const watched = new WatchedChain({ decision, mandates });
 * mirror.check(watched).status;
 */
export class WatchedChain {
  readonly chain: Chain;
  readonly envelopeKey?: string;
  readonly targets: string[];
  /** For each target, its hash in the mirror's Bloom filter. */
  readonly places: number[];

  constructor(held: (HeldChain & { envelope?: ActionEnvelope }) | { chain: Chain; envelope?: undefined }) {
    this.chain = 'chain' in held ? held.chain : chainOfHeld(held);
    if (held.envelope && held.envelope.mandateRef !== this.chain.mandates.at(-1)?.id) {
      throw new Refusal('CHAIN_MISMATCH', 'the envelope does not name the last Mandate of the chain');
    }
    this.envelopeKey = held.envelope && target('key-compromise', held.envelope.proof.verificationMethod);
    this.targets = [...targetsOf(this.chain), ...(this.envelopeKey ? [this.envelopeKey] : [])];
    this.places = this.targets.map(bloomHash);
  }
}

/**
 * The revocation feed in memory, so that a check needs no network. It trusts only the pinned key and those that follow from it, and throws
 * `MirrorClosed` unless it holds the whole feed under an unexpired freshness statement.
 *
 * @example
 * const mirror = await new RevocationMirror({ url, token, verifierKey }).start().ready();
 * if (mirror.check({ decision, mandates, envelope }).status !== 'NOT_REVOKED') deny();
 */
export class RevocationMirror {
  readonly trust: FollowingTrust;
  private readonly copy: FeedCopy;
  /** The history of the ledger's keys that the copy was last held to. */
  private history?: KeyHistory;
  private readonly transport?: Transport;
  private readonly reporter?: PositionReporter;
  private readonly stopping = new AbortController();
  private running?: Promise<unknown>;
  /** Why the feed could not be read, until a message comes. */
  private failure?: unknown;

  constructor(private readonly options: MirrorOptions) {
    const {
      url,
      verifierKey,
      clocks = { wall: Date.now, steady: () => performance.now() },
      maxAgeMs,
    } = options;
    this.copy = new FeedCopy(clocks, maxAgeMs);
    this.transport = url === undefined ? undefined : new Transport({ ...options, url, retries: 0 });
    // Freshness statements carry every rotation, so a mirror never asks for them.
    this.trust = following(trustIn(verifierKey), undefined, options.rotations);
    this.reporter = this.transport && new PositionReporter(this.transport, this.copy.items, options);
  }

  /** Why it is closed, or `undefined` while it is open. */
  get closure(): Closure | undefined {
    this.noteRotations();
    return this.copy.closure();
  }

  /** Feed items held and proven. */
  get count(): number {
    return this.copy.count;
  }

  start(): this {
    const source = this.options.source ?? (this.transport && sseFeed(this.transport));
    if (!source) throw new Refusal('BAD_URL', 'a mirror needs a url or a source');
    const { signal } = this.stopping;
    const headers = this.reporter?.headers;
    this.running ??= Promise.all([
      this.repeat(() => source((message) => this.accept(message), { from: this.copy.next, signal, headers })),
      this.repeat(() => this.refetchIfStuck()),
      this.reporter?.run(signal, (ms) => this.pause(ms)),
    ]);
    return this;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  /** Waits until it is open. */
  async ready(timeoutMs = 60_000): Promise<this> {
    const deadline = performance.now() + timeoutMs;
    for (let closure = this.closure; closure; closure = this.closure) {
      if (performance.now() > deadline || this.stopping.signal.aborted)
        throw new MirrorClosed(closure, this.failure);
      await this.pause(10);
    }
    return this;
  }

  /** The status of a chain that the receiver holds. A compromised key on the envelope makes it `REVOKED` too. */
  check(held: WatchedChain | (HeldChain & { envelope?: ActionEnvelope }), at?: Date): Judgement {
    const { copy, closure } = this;
    if (closure) throw new MirrorClosed(closure);
    const watched = held instanceof WatchedChain ? held : new WatchedChain(held);
    if (!copy.items.mayMention(watched.places))
      return { status: isWhole(watched.chain) ? 'NOT_REVOKED' : 'UNKNOWN' };

    const now = Math.max(copy.now(), at?.getTime() ?? 0);
    const judgement = judgeWatched(watched, copy.items.provenAt, now);
    // A revocation has arrived that no statement covers yet. It may be true, so neither answer is safe.
    if (
      judgement.status !== 'REVOKED' &&
      copy.next > copy.count &&
      judgeWatched(watched, copy.items.unprovenAt, now).status === 'REVOKED'
    )
      throw new MirrorClosed('UNPROVEN_ITEM');
    return judgement.cutoff ? judgement : { status: judgement.status };
  }

  /** The reference SDK's revocation resolver. An object whose chain cannot be resolved counts as revoked. */
  async isRevoked(objectRef: string, at?: Date): Promise<boolean> {
    const resolvers = this.options.resolvers as Resolvers | undefined;
    if (!resolvers) throw new TypeError('isRevoked needs the option resolvers');
    const records: (Mandate | Decision)[] = [];
    const find = async (lookUp: () => ReturnType<Resolvers[keyof Resolvers]>) => {
      try {
        return await lookUp();
      } catch (error) {
        if ((error as { code?: string }).code !== 'OBJECT_NOT_FOUND') throw error;
        return undefined;
      }
    };
    let chain = chainAmong(objectRef, records);
    for (
      let id = chain.missing[0];
      id !== undefined && records.length <= MAX_CHAIN_LENGTH;
      id = chain.missing[0]
    ) {
      const ref = id;
      const record =
        (await find(() => resolvers.resolveMandate(ref))) ??
        (await find(() => resolvers.resolveDecision(ref)));
      if (record?.id !== ref) break;
      records.push(record);
      chain = chainAmong(objectRef, records);
    }
    return this.check(new WatchedChain({ chain }), at).status !== 'NOT_REVOKED';
  }

  /** Takes one item or statement, as JSON text or parsed, from any transport. */
  async accept(message: unknown): Promise<void> {
    this.failure = undefined;
    try {
      const value: unknown = typeof message === 'string' ? JSON.parse(message) : message;
      if (isObject(value) && !('seq' in value)) await this.acceptStatement(value);
      else if (isFeedItem(value)) this.copy.addItem(value);
      else this.copy.addUnknownItem(checkAs(AnyItem, value, 'FEED_ITEM_MALFORMED'));
    } catch (error) {
      // A replay of the feed meets statements from before a rotation.
      if (error instanceof KeyEnded && !error.isAfterEnd) return;
      const code = error instanceof Refusal ? error.code : undefined;
      if (code === 'FORMAT_TOO_NEW') this.copy.tooNew();
      else if (code === 'STATEMENT_KEY_UNKNOWN') this.copy.unknownSigner();
      // A stolen key that has ended is refused, and cannot close the mirror.
      else if (code !== 'LEDGER_KEY_ENDED' && !isOutage(error)) this.copy.forged();
      this.options.onError?.(error);
    }
  }

  private async acceptStatement(value: unknown): Promise<void> {
    const before = this.trust.follower.history;
    const statement = await openStatement(FreshnessStatement, value, this.trust, { current: true });
    // Its key may have ended while it was being checked.
    if (this.trust.follower.history !== before) return this.acceptStatement(value);
    this.noteRotations();
    this.copy.addStatement(statement);
  }

  private noteRotations(): void {
    const { history } = this.trust.follower;
    if (history !== this.history) this.copy.holdTo((this.history = history));
  }

  /** Fetches over HTTP whatever the source lost, unless the source is still delivering new items. */
  private async refetchIfStuck(): Promise<void> {
    const { copy, transport } = this;
    const before = copy.next;
    await this.pause(CHECK_EVERY_MS);
    if (!transport || copy.next > before || [undefined, 'FORKED'].includes(this.closure)) return;
    copy.dropUnproven();
    for (let more = true; more;) {
      const from = copy.next;
      const page = checkAs(
        AnyPage,
        await transport.json('v1/feed', {
          query: { from },
          headers: this.reporter?.headers,
          signal: this.stopping.signal,
        }),
        'UNEXPECTED_ANSWER',
      );
      for (const message of [...page.items, page.freshness]) await this.accept(message);
      more = copy.next > from && copy.closure() !== undefined;
    }
  }

  private async repeat(work: () => Promise<void>): Promise<void> {
    for (let failures = 0; !this.stopping.signal.aborted;) {
      const startedAt = performance.now();
      try {
        await work();
        failures = 0;
      } catch (error) {
        failures = performance.now() - startedAt > MAX_PAUSE_MS ? 1 : failures + 1;
        if (!this.stopping.signal.aborted) {
          this.failure = error;
          this.options.onError?.(error);
        }
      }
      await this.pause(Math.min(MAX_PAUSE_MS, 50 * 2 ** failures));
    }
  }

  private pause(ms: number): Promise<void> {
    const { signal } = this.stopping;
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, signal.aborted ? 0 : ms);
      signal.addEventListener('abort', wake);
    });
  }
}

function judgeWatched({ chain, envelopeKey }: WatchedChain, cutoffsAt: CutoffsAt, now: number): Judgement {
  const judgement = judge(chain, cutoffsAt, { now });
  const stolen =
    envelopeKey === undefined ? undefined : cutoffsAt(envelopeKey).find((cutoff) => applies(cutoff, { now }));
  return stolen && judgement.status !== 'REVOKED' ? { status: 'REVOKED', cutoff: stolen } : judgement;
}
