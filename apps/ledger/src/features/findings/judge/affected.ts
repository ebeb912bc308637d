import { MAX_SUPERSEDERS, mayBearOn, outweighs } from '#audit';
import { groupBy, revokersOf, target, targetOf, unique, type Cutoff, type KeyRecord } from '#rules';
import { slices } from '#sql';
import {
  keyFromText,
  keyText,
  lookupText,
  statusScopeOf,
  type ActionIndex,
  type EntryRow,
} from '../../../core/index.js';
import type { Authority } from './authority.js';
import { RECORDS_AT_ONCE, type Batch } from './batch.js';
import type { JudgeParts } from './parts.js';

const ROWS_AT_ONCE = 512;

type Test = (allow: EntryRow) => boolean;

/**
 * Finds the earlier entries of actions whose findings a batch's keys, Decisions, Mandates and cutoffs may change.
 * Finding too many only costs time, but a stranger's record must never make it read another party's actions.
 */
export class Affected {
  readonly envelopes = new Set<number>();
  /** Receipts and extension records. */
  readonly followUps = new Set<number>();

  private constructor(
    private readonly batch: Batch,
    private readonly index: ActionIndex,
    private readonly pause: () => Promise<void>,
  ) {}

  static async by(
    batch: Batch,
    { records, authority, pause }: Pick<JudgeParts, 'records' | 'authority' | 'pause'>,
  ): Promise<Affected> {
    const affected = new Affected(batch, records.index, pause);
    const links: string[] = [];
    for (const { entry } of batch.events) {
      if (entry.kind === 'decision' || entry.kind === 'mandate') links.push(entry.record.id);
      if (entry.kind === 'key' && entry.record.audiences)
        await affected.byReceiverKey(entry.record, entry.index);
    }
    await affected.addUnder(links);
    await affected.bySupersessions(authority);
    // However many cutoffs a batch aims at one target, its actions are read once.
    for (const cutoffs of groupBy(
      batch.events.flatMap(({ header }) => header.feed ?? []),
      targetOf,
    ).values())
      await affected.byCutoffs(cutoffs);
    return affected;
  }

  /** The earlier Decisions, Mandates and entries of actions at or under some ids, which are in the form that `keyText` gives. */
  static async under(
    terms: readonly string[],
    batch: Batch,
    index: ActionIndex,
    pause: () => Promise<void>,
  ): Promise<number[]> {
    const affected = new Affected(batch, index, pause);
    const { facts } = batch.log;
    const refs = await facts.descendantsOfTerms(terms, pause);
    await affected.add('ref', refs);
    const links: number[] = [];
    for (const some of slices(refs, ROWS_AT_ONCE)) {
      for (const link of await facts.linksBy('id', some.map(keyFromText))) links.push(link.index);
      await pause();
    }
    return [...links, ...affected.envelopes, ...affected.followUps];
  }

  private async bySupersessions(authority: Authority): Promise<void> {
    const { events, log, start } = this.batch;
    const named = events.flatMap(({ entry }) =>
      entry.kind === 'decision' ? (entry.record.supersedes ?? []) : [],
    );
    for (const some of slices(unique(named), RECORDS_AT_ONCE)) {
      const ids = [...(await log.facts.links(some)).values()]
        .filter(({ kind }) => kind === 'decision')
        .map(({ id }) => id);
      await authority.loadChains(ids, log);
      await authority.loadStandings(ids, log);
      for (const id of ids) {
        const timesOf = (isNew: boolean) =>
          authority
            .supersedersOf(id)
            .filter(({ index }) => index >= start === isNew)
            .map(({ attestedAt = '' }) => Date.parse(attestedAt))
            .sort((a, b) => a - b);
        // From `until` on, an ALLOW has as many superseding Decisions as are ever reported.
        const [since = Infinity, until = Infinity] = [timesOf(true)[0], timesOf(false)[MAX_SUPERSEDERS - 1]];
        if (since < until)
          await this.addUnder([id], ({ claimed_at }) => claimed_at >= since && claimed_at < until);
      }
      authority.trim();
    }
  }

  /** A key that only replaces another, with the same audiences, changes nothing. */
  private async byReceiverKey({ controller, audiences = [] }: KeyRecord, index: number): Promise<void> {
    const { facts } = this.batch.log;
    const others = [...(await facts.keysBy('controller', [controller])).values()];
    const known = new Set(
      others.flatMap(({ state, indexes: [first = 0] }) => (first < index ? (state.audiences ?? []) : [])),
    );
    const added = audiences.filter((audience) => !known.has(audience));
    if (added.length === 0) return;
    await this.add('signer', [lookupText(controller)]);
    // Once an audience has a receiver, a DENY by someone else no longer answers an envelope that was meant for it.
    const keysFor = await facts.mentioning('receiver', added);
    const mandates = await facts.mentioning(
      'audience',
      added.filter((audience) => keysFor.of(audience)[0] === index),
    );
    await this.add('ref', (await this.idsAt([...mandates.values()].flat())).map(lookupText));
  }

  /** For cutoffs with one target. */
  private async byCutoffs(all: readonly Cutoff[]): Promise<void> {
    const { facts } = this.batch.log;
    const [first] = all;
    const cutoffs = first?.cause === 'revocation' ? await this.thatCount(first.objectRef, all) : all;
    if (!first || cutoffs.length === 0) return;
    const test: Test = ({ claimed_at: time, recorded_at: recorded }) =>
      cutoffs.some((cutoff) => mayBearOn(cutoff, { time, recorded }));
    if (first.cause === 'revocation') return this.addUnder([first.objectRef], test);
    await this.addUnder(
      await this.idsAt((await facts.mentioning('target', [targetOf(first)])).of(targetOf(first))),
      test,
    );
    if (first.cause !== 'key-compromise') return;
    const key = (await facts.keys([first.verificationMethod])).get(first.verificationMethod);
    if (key) await this.add('signer', [lookupText(key.state.controller)]);
  }

  /** Leaves out a stranger's revocations, and those that say no more than an earlier one by the same issuer. */
  private async thatCount(objectRef: string, revocations: readonly Cutoff[]): Promise<Cutoff[]> {
    const { facts } = this.batch.log;
    const chain = (await facts.chains([objectRef]))(objectRef);
    const revokers = revokersOf(objectRef, chain);
    const binding = revocations.filter((each) => revokers.includes(issuerOf(each)));
    if (binding.length === 0) return [];
    const { cutoffsAt } = await facts.statusFacts([statusScopeOf(chain)]);
    const logged = cutoffsAt(target('revocation', objectRef));
    return binding.filter(
      (later) =>
        !logged.some((earlier) => issuerOf(earlier) === issuerOf(later) && outweighs(earlier, later)),
    );
  }

  private async idsAt(indexes: readonly number[]): Promise<string[]> {
    const ids: string[] = [];
    for (const some of slices(unique(indexes), ROWS_AT_ONCE)) {
      for (const { id } of await this.batch.log.facts.linksBy('idx', some)) ids.push(id);
      await this.pause();
    }
    return ids;
  }

  private async addUnder(ids: readonly string[], onlyAllows?: Test): Promise<void> {
    if (ids.length > 0)
      await this.add('ref', await this.batch.log.facts.descendants(ids, this.pause), onlyAllows);
  }

  /** Adds the actions that have one of some terms. With `onlyAllows`, of those only the ALLOWs that pass it. */
  private async add(
    field: 'ref' | 'signer' | 'action',
    terms: readonly string[],
    onlyAllows?: Test,
  ): Promise<void> {
    const found = [...(await this.index.find(field, terms)).values()].flat();
    for (const some of slices(
      found.filter((index) => index < this.batch.start),
      ROWS_AT_ONCE,
    )) {
      const rows = await this.batch.log.facts.entries(some);
      const envelopes = rows.filter(({ kind }) => kind === 'action-envelope');
      if (!onlyAllows) for (const { idx } of envelopes) this.envelopes.add(idx);
      for (const row of rows)
        if (onlyAllows ? row.verdict === 'ALLOW' && onlyAllows(row) : row.action !== null)
          this.followUps.add(row.idx);
      // A Receipt is judged under its envelope's Mandate, whichever it names itself.
      if (envelopes.length > 0)
        await this.add(
          'action',
          envelopes.map(({ digest }) => keyText(digest)),
          onlyAllows,
        );
      await this.pause();
    }
  }
}

const issuerOf = (cutoff: Cutoff): string => (cutoff.cause === 'revocation' ? cutoff.issuer : '');
