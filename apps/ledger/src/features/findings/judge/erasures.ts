import { erasedEntriesOf } from '#kinds';
import { groupBy, unique, type Entry } from '#rules';
import { slices } from '#sql';
import { keyOfDigest, keyText, type FindingIndex } from '../../../core/index.js';
import { redacted, sourcesOf } from '../erased-items.js';
import { itemsAround } from '../items-around.js';
import { lastAmong, openAmong, parseRow, type ParsedRow } from '../stored-finding.js';
import { Affected } from './affected.js';
import type { Batch } from './batch.js';
import type { Changes } from './changes.js';
import type { JudgeParts } from './parts.js';

type ErasureEntry = Entry & { kind: 'erasure' };

/** The entries that are left, and must be judged again. */
export interface Survivors {
  envelopes: number[];
  followUps: number[];
  /** The Decisions and Mandates whose totals counted an action that is no longer judged. */
  links: number[];
}

/**
 * Brings the stored findings to what they would be if the judge had never seen what a batch erases, as after a rebuild.
 * It reads no erased body, and so goes by the stored items alone. Call it before anything else of a run is judged.
 */
export class Erasures {
  /** Entries whose findings or totals may be outdated. */
  private readonly outdated = new Set<number>();

  constructor(
    private readonly stored: FindingIndex,
    private readonly parts: JudgeParts,
    private readonly changes: Changes,
    private readonly afterStep: () => Promise<void>,
  ) {}

  async takeIn(batch: Batch): Promise<Survivors> {
    const erasures = batch.events.flatMap(({ entry }) => (entry.kind === 'erasure' ? entry : []));
    for (const erasure of erasures) await this.forget(erasure, batch);
    for (const erasure of erasures) await this.close(erasure, batch);
    return this.survivors(batch, erasures.at(-1)?.index ?? 0);
  }

  /** Takes the text out of every item that tells of an erased entry. Doing that again after a crash changes nothing. */
  private async forget({ record, index: erasure }: ErasureEntry, batch: Batch): Promise<void> {
    const { writer, origin } = this.parts;
    const erased = new Set(erasedEntriesOf(record).map(({ index }) => index));
    const isTainted = (row: ParsedRow) => sourcesOf(row).some((index) => erased.has(index));
    await this.changes.flush(writer, batch);
    for await (const entries of itemsAround(this.stored, [...erased], this.parts.pause)) {
      const changed: ParsedRow[] = [];
      for (const [index, items] of entries) {
        const tainted = new Map(items.filter(isTainted).map((row) => [row, redacted(row, origin)]));
        for (const row of tainted.values()) changed.push(row);
        // A follower may not have read a retraction yet, and now never will, so retracted findings get an item too.
        const ended = lastAmong(items)
          .flatMap((row) => tainted.get(row) ?? [])
          .filter(({ finding }) => finding.isHidden && (erased.has(index) || finding.state !== 'open'));
        this.changes.erase(ended, erasure, batch);
        if (!erased.has(index)) this.outdated.add(index);
      }
      await writer.overwrite(changed);
      await this.afterStep();
    }
    await this.changes.flush(writer, batch);
    await writer.forget([...erased]);
  }

  /**
   * Notes what is still logged under the Decisions and Mandates that an erasure takes, and what rests on that. They go
   * last, so little is left. Doing this when a Decision is closed would put all of its findings into one batch.
   */
  private async close({ record }: ErasureEntry, batch: Batch): Promise<void> {
    const { pause, records } = this.parts;
    const ids = erasedEntriesOf(record)
      .filter(({ kind }) => kind === 'decision' || kind === 'mandate')
      .map(({ id }) => keyText(keyOfDigest(id)));
    if (ids.length === 0) return;
    const under = await Affected.under(unique(ids), batch, records.index, pause);
    for (const some of slices(under, 128)) {
      for (const row of openAmong((await this.stored.about(some)).map(parseRow)))
        this.outdated.add(row.index);
      await pause();
    }
    for (const each of await this.stored.dependentsOf(under, pause)) this.outdated.add(each);
  }

  /** Sorts the outdated entries by kind. The findings about a closed Decision or Mandate end here. */
  private async survivors(batch: Batch, erasure: number): Promise<Survivors> {
    const { authority } = this.parts;
    const found: Survivors = { envelopes: [], followUps: [], links: [] };
    for (const some of slices([...this.outdated], 128)) {
      const rows = (await batch.log.facts.entries(some)).filter((row) => row.erasure === null);
      for (const { idx, kind, action } of rows)
        if (kind === 'action-envelope') found.envelopes.push(idx);
        else if (action) found.followUps.push(idx);
      const links = await batch.log.facts.linksBy('idx', some);
      await authority.loadChains(
        links.map(({ id }) => id),
        batch.log,
      );
      const byClosure = groupBy(links, ({ id }) => authority.closerOf(id) !== undefined);
      for (const { index } of byClosure.of(false)) found.links.push(index);
      const closed = byClosure.of(true).map(({ index }) => index);
      await this.changes.load(closed);
      for (const index of closed) this.changes.eraseOpen(index, erasure, batch);
      await this.afterStep();
    }
    this.outdated.clear();
    return found;
  }
}
