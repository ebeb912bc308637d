import { LRUCache } from 'lru-cache';
import { isInDoubt, mandateRefOf, NonceHistory, spentNonceOf, useOf } from '#audit';
import { nonceOf } from '#kinds';
import { groupBy } from '#rules';
import { slices } from '#sql';
import { keyText, lookupText, type EntryRow, type LogView } from '../../../core/index.js';
import type { ActionRecords, LoggedAction } from './action-records.js';
import type { Authority } from './authority.js';
import { RECORDS_AT_ONCE } from './batch.js';
import type { Histories } from './histories.js';

const MAX_USES = 100_000;

/**
 * Keeps the histories of the nonces that were allowed more than once. An agent that always sends the same nonce makes
 * one of any length, so a history stays in memory, where the next use costs little.
 */
export class Replays {
  private readonly histories = new LRUCache<string, NonceHistory>({ maxSize: MAX_USES });

  constructor(
    private readonly records: ActionRecords,
    private readonly actionHistories: Histories,
    private readonly authority: Authority,
    private readonly pause: () => Promise<void>,
  ) {}

  /** Takes in ALLOWs that are new or whose facts have changed. Gives the Receipts whose finding may change with them. */
  async update(allows: readonly LoggedAction[], log: LogView): Promise<number[]> {
    const changed: number[][] = [];
    const uncached: LoggedAction[] = [];
    for (const [nonce, some] of groupBy(allows, spentNonceOf)) {
      const history = this.histories.get(nonce);
      if (history) changed.push(this.add(nonce, history, some));
      else if (some[0]) uncached.push(some[0]);
    }
    for (const allow of await this.possiblyRepeated(uncached, log))
      changed.push((await this.load(allow, log)).members);
    return changed.flat();
  }

  /** The findings about those of these ALLOWs that repeat a nonce, by log index. */
  async findings(
    allows: readonly LoggedAction[],
    log: LogView,
  ): Promise<Map<number, ReturnType<NonceHistory['replayAt']>>> {
    const found = new Map<number, ReturnType<NonceHistory['replayAt']>>();
    const isCached = (allow: LoggedAction) => this.histories.has(spentNonceOf(allow));
    const uncached = allows.filter((allow) => !isCached(allow));
    for (const allow of [...allows.filter(isCached), ...(await this.possiblyRepeated(uncached, log))]) {
      const history = this.histories.get(spentNonceOf(allow)) ?? (await this.load(allow, log)).history;
      found.set(allow.index, history.replayAt(allow.index));
    }
    return found;
  }

  /** Leaves out the usual ALLOW, which is its verifier's only one for the only envelope with its nonce. */
  private async possiblyRepeated(allows: readonly LoggedAction[], log: LogView): Promise<LoggedAction[]> {
    const historyOf = await this.actionHistories.of(
      allows.map(({ receipt }) => receipt.actionDigest),
      log,
    );
    const nonces = allows.map(({ envelope }) => envelope && nonceOf(envelope));
    const envelopesOf = await this.records.find(
      'nonce',
      nonces.filter((nonce) => nonce !== undefined),
      log,
    );
    return allows.filter(
      ({ receipt: { actionDigest, verifier } }, i) =>
        historyOf(actionDigest).allows.of(verifier).length > 1 || envelopesOf(nonces[i] ?? '').length > 1,
    );
  }

  /** Reads every ALLOW that spent the same nonce as this one. */
  private async load(
    allow: LoggedAction,
    log: LogView,
  ): Promise<{ history: NonceHistory; members: number[] }> {
    const { envelope, receipt } = allow;
    let digests = [lookupText(receipt.actionDigest)];
    if (envelope) {
      const envelopesOf = await this.records.find('nonce', [nonceOf(envelope)], log);
      digests = (await this.rows(envelopesOf(nonceOf(envelope)), log)).map(({ digest }) => keyText(digest));
    }
    const receipts = await this.rows(
      [...(await this.records.index.find('action', digests)).values()].flat(),
      log,
    );
    const verifier = lookupText(receipt.verifier);
    const members = receipts
      .filter(({ verdict, signer }) => verdict === 'ALLOW' && signer && keyText(signer) === verifier)
      // In the order of a history, so that each group of them is added at its end.
      .sort((a, b) => a.claimed_at - b.claimed_at || a.idx - b.idx)
      .map(({ idx }) => idx);
    const history = new NonceHistory(this.authority);
    for (const some of slices(members, RECORDS_AT_ONCE)) {
      const allows = await this.records.actions(some, log);
      await this.authority.load(allows, log);
      this.add(spentNonceOf(allow), history, allows);
      await this.pause();
    }
    return { history, members };
  }

  private add(nonce: string, history: NonceHistory, allows: readonly LoggedAction[]): number[] {
    const { authority } = this;
    const byDoubt = groupBy(
      allows,
      (allow) => isInDoubt(allow, authority) || authority.closerOf(mandateRefOf(allow)) !== undefined,
    );
    const uses = byDoubt
      .of(false)
      .map((allow) => useOf(allow, authority.standingOf(mandateRefOf(allow)).under.leaf));
    const changed = history.update(
      uses,
      byDoubt.of(true).map(({ index }) => index),
    );
    // The cache takes a new size only with a new value. A history that is larger than the cache is kept by itself.
    this.histories.delete(nonce);
    this.histories.set(nonce, history, {
      size: Math.min(MAX_USES, history.size + Math.ceil(nonce.length / 256)),
    });
    return changed;
  }

  private async rows(indexes: readonly number[], log: LogView): Promise<EntryRow[]> {
    const rows: EntryRow[] = [];
    for (const some of slices(indexes, 512)) {
      rows.push(...(await log.facts.entries(some)));
      await this.pause();
    }
    return rows;
  }
}
