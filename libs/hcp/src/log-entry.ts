import { z } from 'zod';
import { CHAT_RATIONALE, systemOutcomeOf } from './response.js';

export const MAX_RESOLVES = 1000;

/** What the SDK hands to `hcp_on_log`. The payload may be anything: one that breaks the protocol is evidence too. */
export const LogEntry = z.looseObject({
  timestamp: z.iso.datetime({
    offset: true,
    error: 'expected an RFC 3339 time with a zone, as from datetime.now(timezone.utc).isoformat()',
  }),
  actor: z.enum(['Agent', 'User', 'System']),
  payload: z.record(z.string(), z.unknown()),
});
export type LogEntry = z.infer<typeof LogEntry>;

/** What an entry does, and the interactions that it refers to. */
export type Message = { refIds: string[] } & (
  | { role: 'question'; direction: 'REQUEST' | 'OFFER'; mode: unknown; rationale: unknown; shape: unknown }
  | { role: 'acceptance'; value: unknown }
  | { role: 'text'; text: unknown; isChat: boolean; resolves: string[] }
  | { role: 'system'; outcome: 'UNRENDERABLE' | 'EXPIRED' | 'CANCELLED' | 'ERROR' }
  /** A method from a later 1.x, which is kept and ignored. */
  | { role: 'other' }
  | { role: 'malformed' }
);

export function messageOf({ payload }: LogEntry): Message {
  const { method, params, result, error } = payload;
  const about = (ref: unknown, message: (refIds: string[]) => Message): Message =>
    typeof ref === 'string' || typeof ref === 'number'
      ? message([String(ref)])
      : { role: 'malformed', refIds: [] };

  if (method === 'hcp/request' || method === 'hcp/offer') {
    const atom = member(params, 'atom');
    const direction = method === 'hcp/request' ? 'REQUEST' : 'OFFER';
    const [mode, rationale, shape] = [
      member(atom, 'mode'),
      member(atom, 'rationale'),
      member(params, 'shape'),
    ];
    return about(member(atom, 'refId') ?? payload.id, (refIds) => ({
      role: 'question',
      refIds,
      direction,
      mode,
      rationale,
      shape,
    }));
  }
  // The agent withdraws a question itself, so this outcome comes under the actor Agent.
  if (method === 'hcp/cancel')
    return about(member(params, 'refId'), (refIds) => ({ role: 'system', refIds, outcome: 'CANCELLED' }));
  if (typeof method === 'string') return { role: 'other', refIds: [] };
  if (error !== undefined) {
    const outcome = systemOutcomeOf(member(error, 'code')) ?? 'ERROR';
    // An empty `data.refId` names nothing, as in the SDK.
    const refId = member(member(error, 'data'), 'refId') ?? '';
    return about(refId === '' ? payload.id : refId, (refIds) => ({
      role: 'system',
      refIds,
      outcome,
    }));
  }

  const [used, value, context] = [
    member(result, 'usedProposal'),
    member(result, 'value'),
    member(result, 'context'),
  ];
  return about(typeof used === 'boolean' ? member(context, 'refId') : undefined, (refIds) => {
    if (used) return { role: 'acceptance', refIds, value };
    const resolves = [member(context, 'resolves')].flat().filter((ref) => typeof ref === 'string');
    return {
      role: 'text',
      refIds: [...new Set([...refIds, ...resolves])],
      text: value,
      resolves,
      isChat: member(context, 'rationale') === CHAT_RATIONALE,
    };
  });
}

/**
 * Whether the person said no to something. Text typed while nothing was waiting is no refusal, but text that carries
 * a question's own refId is, whatever its rationale. So pass the entries with that refId as `related`.
 */
export function isRejection(entry: LogEntry, related: readonly LogEntry[] = []): boolean {
  const message = messageOf(entry);
  if (message.role !== 'text') return false;
  const isItsQuestion = (other: Message) =>
    other.role === 'question' && other.refIds[0] === message.refIds[0];
  return message.resolves.length > 0 || !message.isChat || related.map(messageOf).some(isItsQuestion);
}

const member = (value: unknown, name: string): unknown =>
  typeof value === 'object' && value !== null ? Reflect.get(value, name) : undefined;
