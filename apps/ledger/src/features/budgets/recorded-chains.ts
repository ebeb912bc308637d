import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Decision, Mandate } from '#hacp';
import { ActionDenied, canAuthorize, idErased, recordedChainOf, type RecordedChain } from '#kinds';
import { linksOf, type Chain } from '#rules';
import { Ledger } from '../../core/index.js';

const MAX_BYTES = 32 * 1024 * 1024;
/** A chain's records may be megabytes, so only this many are read at once. */
const LANES = 8;

export interface SizedChain {
  authority: RecordedChain;
  authorityBytes: number;
}

/** The chains that reservations are made under. They are read here and cached, so the sequencer never waits for a record. */
@Injectable()
export class RecordedChains {
  private readonly chains = new LRUCache<string, SizedChain>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ authorityBytes }) => authorityBytes,
  });
  private readonly lanes: Promise<unknown>[] = [];
  private reads = 0;

  constructor(private readonly ledger: Ledger) {}

  /** Throws `ActionDenied` unless the log holds the Mandate's whole chain. */
  async of(mandateId: string): Promise<SizedChain> {
    const cached = this.chains.get(mandateId);
    if (cached) return cached;
    const lane = this.reads++ % LANES;
    const result = Promise.resolve(this.lanes[lane]).then(
      () => this.chains.get(mandateId) ?? this.read(mandateId),
    );
    this.lanes[lane] = result.then(
      () => undefined,
      () => undefined,
    );
    return result;
  }

  private async read(mandateId: string): Promise<SizedChain> {
    const { chain, events } = await this.ledger.read(async ({ snapshot }) => {
      const chain = (await snapshot.facts.chains([mandateId]))(mandateId);
      const [erased] = (await snapshot.erasures.ofIds(chain.missing)).keys();
      if (erased !== undefined) throw idErased(erased);
      return {
        chain,
        events: canAuthorize(chain) && (await snapshot.events(linksOf(chain).map(({ index }) => index))),
      };
    });
    if (!events) throw denialOf(chain);
    const sized = {
      authority: recordedChainOf(
        chain,
        events.map(({ entry }) => entry.record as Decision | Mandate),
      ),
      authorityBytes: events.reduce((sum, { recordJson }) => sum + recordJson.length, 0),
    };
    this.chains.set(mandateId, sized);
    return sized;
  }
}

const denialOf = ({ broken, missing }: Chain): ActionDenied =>
  !broken && missing.length > 0
    ? new ActionDenied("the log lacks the envelope's Mandate or a part of its chain", ['OBJECT_NOT_FOUND'])
    : new ActionDenied("the envelope's mandateRef does not lead through Mandates to one Decision", [
        'INVALID_MANDATE',
      ]);
