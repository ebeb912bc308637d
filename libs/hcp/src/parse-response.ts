import { z } from 'zod';
import type { Rationale } from './agent-message.js';
import { HcpError, readAs } from './error.js';
import { copyJson } from './limits.js';
import { MAX_RESOLVES } from './log-entry.js';
import type { ClientMessage } from './response.js';

/** What is logged in place of a rationale that the client did not send back. */
const DROPPED_RATIONALE = 'UNKNOWN_CLIENT_DROPPED_CONTEXT';

const Id = z.union([z.string(), z.number().transform(String)]).nullish();

const Failure = z.object({
  id: Id,
  result: z.null({ error: 'a response has a result or an error, and never both' }).optional(),
  error: z.object({
    code: z.int(),
    message: z.string().optional(),
    data: z.looseObject({ refId: z.string().nullish() }).nullish(),
  }),
});

const Result = z.object({
  usedProposal: z.boolean(),
  value: z.unknown().optional(),
  context: z.object({
    refId: z.string().min(1),
    rationale: z.unknown().optional(),
    resolves: z.array(z.string()).max(MAX_RESOLVES).nullish(),
  }),
});

/**
 * Reads a client's result or error, or a bare `result` object. An error's `id` becomes the refId that it is about.
 *
 * @throws HcpError `MALFORMED_RESPONSE`
 */
export function parseResponse(given: unknown): ClientMessage {
  const response = copyJson(given, 'MALFORMED_RESPONSE');
  const members = readAs(z.looseObject({ id: Id }), response, 'MALFORMED_RESPONSE');
  if ('error' in members) {
    const { id, error } = readAs(Failure, response, 'MALFORMED_RESPONSE');
    const refId = [error.data?.refId, id].find(Boolean);
    if (!refId) throw new HcpError('MALFORMED_RESPONSE', 'an error must name its question', ['id']);
    return { jsonrpc: '2.0', id: refId, error: { ...error, data: error.data ?? undefined } };
  }

  const at = 'result' in members ? ['result'] : [];
  const { usedProposal, value, context } = readAs(
    Result,
    members.result ?? response,
    'MALFORMED_RESPONSE',
    at,
  );
  if (!usedProposal && typeof value !== 'string')
    throw new HcpError('MALFORMED_RESPONSE', "a rejection must hold the person's text", [...at, 'value']);
  const { refId, resolves } = context;
  const rationale = (context.rationale ?? DROPPED_RATIONALE) as Rationale;
  return {
    jsonrpc: '2.0',
    id: members.id ?? refId,
    result: { usedProposal, value, context: { refId, rationale, ...(resolves && { resolves }) } },
  };
}
