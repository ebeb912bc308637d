import { isUtf8 } from 'node:buffer';
import { MAX_DEPTH, parseJson, type MoneyValue } from '#hacp';
import type { Performed } from '#receiver';
import { isAtMost, liftAmount, MappingFault } from '../mapping/index.js';
import type { RouteConfig } from './config.js';
import type { Exchange } from './upstreams.js';

/** What the caller is told of the upstream's answer, and is told again on a retry. */
export interface Answered {
  upstreamStatus?: number;
  result?: unknown;
  resultEncoding?: 'base64';
  /** Why there is no result. */
  detail?: string;
}

/** `FAILED` gives the amount back, so it is said only where the upstream surely did nothing. */
export function outcomeOf({ outcome: rules }: RouteConfig, exchange: Exchange): Performed<Answered> {
  const { isDispatched, status, trouble } = exchange;
  const result: Answered = {
    ...(status !== undefined && { upstreamStatus: status }),
    ...(trouble === undefined ? resultIn(exchange) : { detail: `the upstream gave no result: ${trouble}` }),
  };
  if (!isDispatched || (status !== undefined && rules.failed.includes(status)))
    return { outcome: 'FAILED', result };
  return { outcome: status !== undefined && status < 300 ? 'SUCCEEDED' : 'UNKNOWN', result };
}

/** The amount that a successful answer names, or why the envelope's own must stand. */
export function finalAmountOf(
  route: RouteConfig,
  { result }: Answered,
  allowed: MoneyValue,
): MoneyValue | string {
  try {
    const amount = route.outcome.amount ? liftAmount(route.outcome.amount, result) : allowed;
    return isAtMost(amount, allowed) ? amount : "it is above the envelope's, or in another currency";
  } catch (error) {
    if (error instanceof MappingFault) return error.message;
    throw error;
  }
}

function resultIn({ body, contentType = '' }: Exchange): Answered {
  if (!body?.length) return { result: null };
  if (!isUtf8(body)) return { result: body.toString('base64'), resultEncoding: 'base64' };
  try {
    // One level is left for the answer around it, since the agent reads that with the same parser.
    if (/json/i.test(contentType)) return { result: parseJson(body, MAX_DEPTH - 1) };
  } catch {
    // JSON that would not come back the same, such as a 64-bit id, is passed on as text.
  }
  return { result: body.toString() };
}
