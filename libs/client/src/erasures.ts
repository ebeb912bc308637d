import type { z } from 'zod';
import {
  ErasedIds,
  ErasureReport,
  Hold,
  pageOf,
  PlacedHold,
  type ErasureRequest,
  type HoldRelease,
  type HoldRequest,
  type Page,
} from '#api';
import { checkAs, Refusal } from '#hacp';
import type { Call, Transport } from './transport.js';

interface Paging {
  cursor?: string;
  limit?: number;
}

/** The ledger reads every entry that it selects before it answers. */
const ERASURE_TIMEOUT_MS = 30 * 60_000;

/**
 * Erases records, and places legal holds. All but `ids` need the role `privacy`.
 *
 * @example
 * const request = { decision: decision.id, reason: 'Request 4711' };
 * const { plan, entries, kept } = await ledger.erasures.plan(request);
 * await ledger.erasures.erase({ ...request, plan });
 */
export class ErasuresClient {
  constructor(private readonly transport: Transport) {}

  /** What would go and what would stay. It changes nothing. */
  plan(request: Omit<ErasureRequest, 'dryRun'>): Promise<ErasureReport> {
    const json = { ...request, dryRun: true };
    return this.ask(ErasureReport, 'v1/erasures', { json, timeoutMs: ERASURE_TIMEOUT_MS });
  }

  /** Erases for good. With a `plan`, it erases exactly that, or fails with `PLAN_CHANGED`. */
  erase(request: ErasureRequest): Promise<ErasureReport> {
    return this.ask(ErasureReport, 'v1/erasures', {
      json: request,
      once: true,
      timeoutMs: ERASURE_TIMEOUT_MS,
    });
  }

  /** Hashes of the ids of erased Decisions and Mandates, for a service that keeps copies. It needs `status` or `feed`. */
  ids(options: Paging = {}): Promise<ErasedIds> {
    return this.ask(ErasedIds, 'v1/erasures/ids', { query: { ...options } });
  }

  /** Once this resolves, nothing under the hold is erased that a logged erasure does not name already. */
  hold(request: HoldRequest): Promise<PlacedHold> {
    return this.ask(PlacedHold, 'v1/holds', { json: request });
  }

  /** The holds in force, oldest first. With `released`, the others too. */
  holds({ released, ...paging }: Paging & { released?: boolean } = {}): Promise<Page<Hold>> {
    return this.ask(pageOf(Hold), 'v1/holds', { query: { ...paging, released: released?.toString() } });
  }

  async release(id: string, release: HoldRelease): Promise<Hold> {
    // An empty id, or one of dots, would name another route.
    if (!/^\w+$/.test(id)) throw new Refusal('WRONG_CALL', "expected a hold's id, which starts with hold_");
    return this.ask(Hold, `v1/holds/${id}/release`, { json: release });
  }

  private async ask<T>(schema: z.ZodType<T>, path: string, call: Call): Promise<T> {
    return checkAs(schema, await this.transport.json(path, call), 'UNEXPECTED_ANSWER');
  }
}
