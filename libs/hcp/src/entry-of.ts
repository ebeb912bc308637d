import type { LogEntry } from './log-entry.js';
import { systemOutcomeOf, type ClientMessage } from './response.js';

/**
 * The log entry for a request, an offer or a cancel, which holds the message whole. Notifications are not logged.
 *
 * @example
 * await ledger.recordCoop(session, agentEntry(message));
 */
export const agentEntry = (message: Record<string, unknown>, at: Date = new Date()): LogEntry => ({
  timestamp: timestampOf(at),
  actor: 'Agent',
  payload: message,
  ...(message.method === 'hcp/cancel' && { outcome: 'CANCELLED' }),
});

/**
 * The log entry for a client's result or error. For free text, `resolves` must already list the questions that it closed.
 *
 * @example
 * clientEntry(systemError(refId, 'EXPIRED')); // { timestamp, actor: 'System', payload, outcome: 'EXPIRED' }
 */
export function clientEntry(response: ClientMessage, at: Date = new Date()): LogEntry {
  const timestamp = timestampOf(at);
  if ('error' in response) {
    const outcome = outcomeName(response.error.code);
    const { code, message = outcome, data = {} } = response.error;
    const payload = { jsonrpc: '2.0', id: response.id, error: { code, message, data } };
    return { timestamp, actor: 'System', payload, outcome };
  }
  const { usedProposal, value, context } = response.result;
  const { refId, rationale, resolves = [] } = context;
  const result = { usedProposal, value, context: { refId, rationale, ...(!usedProposal && { resolves }) } };
  return { timestamp, actor: 'User', payload: { result } };
}

export const outcomeName = (code: number) => systemOutcomeOf(code) ?? (`ERROR_${code}` as const);

/** In the form that Python writes: microseconds, and +00:00 for UTC. */
const timestampOf = (at: Date): string => at.toISOString().replace('Z', '000+00:00');
