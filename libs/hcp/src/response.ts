import type { Atom, Rationale } from './agent-message.js';
import { answerFault } from './answer.js';
import { HcpError } from './error.js';
import { copyJson } from './limits.js';
import type { Shape } from './shape.js';

// What a client sends: the wire types, and their builders.

/** The rationale of text that the person typed unasked. */
export const CHAT_RATIONALE = 'User Initiative (Chat)';

/** The JSON-RPC error code of each outcome that is not the person's answer. */
export const SYSTEM_CODES = { UNRENDERABLE: -32001, EXPIRED: -32002, CANCELLED: -32003 } as const;
export type SystemOutcome = keyof typeof SYSTEM_CODES;

export const systemOutcomeOf = (code: unknown): SystemOutcome | undefined =>
  (Object.keys(SYSTEM_CODES) as SystemOutcome[]).find((outcome) => SYSTEM_CODES[outcome] === code);

export type ResultMessage = {
  jsonrpc: '2.0';
  id: string;
  result: {
    /** True if `value` is an answer through the shape, and false if it is the person's own words. */
    usedProposal: boolean;
    value: unknown;
    context: { refId: string; rationale: Rationale; resolves?: string[] };
  };
};

export type ErrorMessage = {
  jsonrpc: '2.0';
  id: string;
  error: { code: number; message?: string; data?: Record<string, unknown> };
};

export type ClientMessage = ResultMessage | ErrorMessage;

/** What `parseAgentMessage` gives, or a question's `params`. */
export interface Answerable {
  atom: Pick<Atom, 'refId' | 'rationale'>;
  shape: Shape;
}

/**
 * The person's answer through the shape. To accept an offer, pass `offeredValue(shape)`.
 *
 * @throws HcpError `INVALID_ANSWER` if the value does not fit the shape
 * @example
 * acceptance(question, { seat: 'aisle', bags: 1 });
 */
export function acceptance({ atom, shape }: Answerable, value: unknown): ResultMessage {
  const fault = answerFault(shape, value);
  if (fault) throw new HcpError('INVALID_ANSWER', fault.reason, ['value', ...fault.path]);
  return result(true, copyJson(value, 'INVALID_ANSWER', ['value']), atom);
}

/**
 * The person's own words in reply to one question. Other questions stay open.
 *
 * @example
 * rejection(question, 'Not Newark.');
 */
export const rejection = ({ atom }: Pick<Answerable, 'atom'>, text: string): ResultMessage =>
  result(false, text, atom);

/**
 * Text that the person typed unasked. It closes the questions in `resolves`, or every blocking one if that is left out.
 *
 * @example
 * freeText('Stop, I have changed my mind.');
 */
export function freeText(text: string, options: { refId?: string; resolves?: string[] } = {}): ResultMessage {
  const { refId = crypto.randomUUID(), resolves } = options;
  const message = result(false, text, { refId, rationale: CHAT_RATIONALE });
  if (resolves) message.result.context.resolves = [...resolves];
  return message;
}

/**
 * Ends a question with no answer from the person: error -32001, -32002 or -32003.
 *
 * @example
 * systemError(question.refId, 'EXPIRED', 'Nobody answered within a day.');
 */
export const systemError = (
  refId: string,
  outcome: SystemOutcome,
  message: string = outcome,
): ErrorMessage => ({
  jsonrpc: '2.0',
  id: refId,
  error: { code: SYSTEM_CODES[outcome], message, data: { refId } },
});

/**
 * The answer made of a shape's own values: an offer's content, or a request's defaults. Gives nothing if a leaf has none.
 *
 * @example
 * offeredValue({ type: 'SYMBOLIC', value: 'Dear Sam,' }); // 'Dear Sam,'
 */
export function offeredValue(shape: Shape): unknown {
  if (shape.type !== 'COMPOSITE') return shape.value ?? undefined;
  const members = shape.fields.map(({ key, shape: inner }) => [key, offeredValue(inner)] as const);
  return members.some(([, value]) => value === undefined) ? undefined : Object.fromEntries(members);
}

const result = (
  usedProposal: boolean,
  value: unknown,
  { refId, rationale }: Answerable['atom'],
): ResultMessage => ({
  jsonrpc: '2.0',
  id: refId,
  result: { usedProposal, value, context: { refId, rationale } },
});
