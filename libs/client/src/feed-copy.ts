import { toBase64, utf8 } from '#bytes';
import { MAX_CLOCK_LEAD_MS, validUntil, type FreshnessStatement, type KeyHistory } from '#evidence';
import { canonicalJson, decodeUtf8 } from '#hacp';
import { cutoffKeyOf, targetOf, type FeedItem, type RotationStep } from '#rules';
import { FeedItems, type HeldItem } from './feed-items.js';

/** Why a mirror is closed, and so gives no answers. `FORKED` is permanent: the ledger has signed two different feeds,
 * or two different rotations of its key. */
export type Closure =
  'CATCHING_UP' | 'STALE' | 'GAP' | 'FORGED' | 'FORKED' | 'CLOCK_BEHIND' | 'FORMAT_TOO_NEW';

export interface Clocks {
  wall: () => number;
  /** A monotonic clock, which cannot be set back. */
  steady: () => number;
}

const MAX_UNPROVEN = 4_000_000;
const ROOTS_KEPT = 1024;
/** How long after the end of a key a statement that was taken before may still hold. The next one comes within seconds. */
const AFTER_END_MS = 60_000;

/** A copy of the feed, built from messages in any order. An item counts once a statement's root covers it. */
export class FeedCopy {
  readonly items = new FeedItems();
  /** Items that arrived ahead of a gap, by `seq`. The mirror is closed while there are any. */
  private readonly early = new Map<number, HeldItem>();
  /** The latest proven roots, by count. A statement that gives another root for one of them shows a fork. */
  private readonly roots = new Map<number, string>();
  /** The statement with the highest count that is waiting for its items. */
  private awaited?: FreshnessStatement;
  private fault?: 'FORGED' | 'FORKED' | 'FORMAT_TOO_NEW';
  /** The last statement was dated too far ahead of this machine's clock to be used. */
  private isClockBehind = false;
  /** The `seq` of the first item of a version or cause that this release does not know. */
  private firstUnknown = Infinity;
  private fresh?: { asOf: number; untilWall: number; untilSteady: number };
  private latest = 0;
  /** The known ends of the ledger's keys, and whether a statement from after each has been taken. */
  private readonly ends = new Map<RotationStep, boolean>();

  constructor(
    private readonly clocks: Clocks,
    private readonly maxAgeMs?: number,
  ) {}

  get count(): number {
    return this.items.proven;
  }

  /** The `seq` of the first item not yet received. */
  get next(): number {
    return this.items.size;
  }

  /** The present, which never runs backwards, so that a scheduled revocation stays in force. */
  now(): number {
    return (this.latest = Math.max(this.latest, this.clocks.wall()));
  }

  closure(): Closure | undefined {
    if (this.fault) return this.fault;
    if (this.firstUnknown < this.count) return 'FORMAT_TOO_NEW';
    const orClock = (reason: Closure) => (this.isClockBehind ? 'CLOCK_BEHIND' : reason);
    if (!this.fresh) return orClock('CATCHING_UP');
    if (this.awaited || this.firstUnknown < Infinity || this.early.size > 0) return 'GAP';
    return this.clocks.wall() < this.fresh.untilWall && this.clocks.steady() < this.fresh.untilSteady
      ? undefined
      : orClock('STALE');
  }

  addItem(item: FeedItem): void {
    this.hold(item, targetOf(item), cutoffKeyOf(item));
  }

  /** An item that this release cannot read may end any chain. It is hashed like the rest, to see whether it is the ledger's. */
  addUnknownItem(item: { seq: number }): void {
    if (!this.has(item.seq)) this.firstUnknown = Math.min(this.firstUnknown, item.seq);
    this.hold(item, '', '');
  }

  /** The ledger has signed a statement that this release cannot read. */
  tooNew(): void {
    if (this.fault !== 'FORKED') this.fault = 'FORMAT_TOO_NEW';
  }

  private has(seq: number): boolean {
    return seq < this.next || this.early.has(seq);
  }

  private hold(item: { seq: number }, target: string, key: string): void {
    if (this.has(item.seq)) return;
    const unproven = this.next - this.count + this.early.size;
    if (unproven >= Math.max(MAX_UNPROVEN, this.awaited?.count ?? 0)) return this.forged();
    const json = canonicalJson(item);
    if (item.seq > this.next) {
      // Copied by way of bytes: a string that was built in pieces keeps them all, at several times its size.
      this.early.set(item.seq, { json: decodeUtf8(utf8(json)), target, key });
      return;
    }
    for (let held: HeldItem | undefined = { json, target, key }; held; held = this.early.get(this.next)) {
      this.early.delete(this.next);
      this.items.append(held);
    }
    if (this.awaited && this.next >= this.awaited.count) this.addStatement(this.awaited);
  }

  /** Takes what is known of the ledger's keys. Whatever it holds may have been signed by the thief of one that has ended. */
  holdTo(history: KeyHistory): void {
    if (history.fork) this.fault = 'FORKED';
    for (const end of history.keys.flatMap(({ text }) => history.endOf(text) ?? [])) {
      if (this.ends.has(end)) continue;
      this.ends.set(end, false);
      if (this.awaited) [this.fresh, this.awaited] = [undefined, undefined];
      if (this.fresh)
        this.fresh.untilWall = Math.min(this.fresh.untilWall, Date.parse(end.asOf) + AFTER_END_MS);
    }
  }

  /** Takes a statement that is signed by a key that has not ended. */
  addStatement(statement: FreshnessStatement): void {
    const { count, feedRoot } = statement;
    this.startAfresh(statement);
    if ((this.roots.get(count) ?? feedRoot) !== feedRoot) this.fault = 'FORKED';
    if (this.fault === 'FORKED' || count < this.count) return;
    if (count >= (this.awaited?.count ?? 0)) this.awaited = statement;
    if (count > this.next) return;

    if (!this.items.prove(count, (root) => toBase64(root) === feedRoot)) return this.forged();
    this.roots.set(count, feedRoot);
    const [oldest = count] = this.roots.keys();
    if (this.roots.size > ROOTS_KEPT) this.roots.delete(oldest);
    if (this.awaited === statement) this.awaited = undefined;
    this.refresh(statement);
  }

  /** It may be an earlier key than the pinned one, in a replay. So the items are kept, for a later statement to prove. */
  unknownSigner(): void {
    this.fault ??= 'FORGED';
  }

  /** Something arrived that the ledger did not send. All unproven items are dropped, and must be fetched again. */
  forged(): void {
    this.fault ??= 'FORGED';
    this.dropUnproven();
  }

  dropUnproven(): void {
    this.items.dropUnproven();
    this.early.clear();
    if (this.firstUnknown >= this.count) this.firstUnknown = Infinity;
  }

  /**
   * A thief's statement may be dated ahead, or have a count that no true one reaches. So the first statement from after the end
   * of a key replaces all before it. The feed only grows, so it cannot have fewer items than they proved.
   */
  private startAfresh({ count, rotations = [] }: FreshnessStatement): void {
    for (const [end, isPassed] of this.ends) {
      // Its size would not tell, since other entries may come between the size that an end names and the end's own entry.
      if (isPassed || !rotations.some(({ step, from }) => step === end.step && from === end.from)) continue;
      this.ends.set(end, true);
      this.fresh = undefined;
      if (count < this.count) this.fault = 'FORKED';
    }
  }

  /** Only a newer statement moves the deadline or clears a fault, so replaying one gains nothing. */
  private refresh(statement: FreshnessStatement): void {
    const [asOf, wall] = [Date.parse(statement.asOf), this.clocks.wall()];
    if (asOf <= (this.fresh?.asOf ?? -Infinity)) return;
    this.isClockBehind = asOf > wall + MAX_CLOCK_LEAD_MS;
    if (this.isClockBehind) return;
    const untilWall = validUntil(statement, this.maxAgeMs);
    this.latest = Math.max(this.latest, asOf);
    this.fresh = { asOf, untilWall, untilSteady: this.clocks.steady() + untilWall - this.now() };
    this.fault = undefined;
  }
}
