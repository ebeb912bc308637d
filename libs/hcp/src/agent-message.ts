import { z } from 'zod';
import { HcpError, quoted, readAs } from './error.js';
import { checkLimit, copyJson, type MessageLimits } from './limits.js';
import { parseShape, withoutNulls } from './parse-shape.js';
import type { Shape } from './shape.js';

// What an agent sends: the wire types, and their parser.

export const HCP_VERSION = '1.0';

/** Why the agent asks. A client sends it back unchanged. */
export type Rationale =
  string | { thinking: string; factual_assumptions?: string; preference_assumptions?: string };

/** Free text closes every open BLOCKING question, and leaves BACKGROUND ones open. */
export type Mode = 'BLOCKING' | 'BACKGROUND';

/** What HCP says about a question apart from its shape. */
export type Atom = {
  direction: 'REQUEST' | 'OFFER';
  mode: Mode;
  criticality: number;
  vector: { productivity: number; information: number; affect: number };
  rationale: Rationale;
  refId: string;
};

/** A request or an offer. */
export type QuestionMessage<S extends Shape = Shape> = {
  jsonrpc: '2.0';
  id: string;
  method: 'hcp/request' | 'hcp/offer';
  params: { hcp: string; atom: Atom; shape: S };
};

/** An offer that expects no answer. Another with the same refId replaces what is shown. */
export type NotificationMessage = {
  jsonrpc: '2.0';
  method: 'hcp/offer';
  params: { hcp: string; atom: Atom; shape: Shape };
};

export type CancelMessage = {
  jsonrpc: '2.0';
  method: 'hcp/cancel';
  params: { hcp: string; refId: string; reason: string };
};

export type AgentMessage = QuestionMessage | NotificationMessage | CancelMessage;

/** A request, offer or notification that has been checked, with every default filled in. */
export interface ParsedQuestion {
  kind: 'request' | 'offer' | 'notification';
  refId: string;
  atom: Atom;
  shape: Shape;
}

export interface ParsedCancel {
  kind: 'cancel';
  refId: string;
  reason: string;
}

export type ParsedMessage = ParsedQuestion | ParsedCancel;

const RefId = z.string().min(1);
const Share = z.number().min(0).max(1).default(0.5);
const assumptions = z.string().nullish();

const AtomMembers = z.object({
  direction: z.enum(['REQUEST', 'OFFER']).optional(),
  mode: z.enum(['BLOCKING', 'BACKGROUND']).optional(),
  criticality: Share,
  vector: z.object({ productivity: Share, information: Share, affect: Share }).prefault({}),
  rationale: z.union(
    [
      z.string(),
      z
        .object({
          thinking: z.string(),
          factual_assumptions: assumptions,
          preference_assumptions: assumptions,
        })
        .transform((parts) => withoutNulls(parts) as Rationale),
    ],
    { error: 'expected text, or an object whose `thinking` and assumptions are text' },
  ),
  refId: RefId,
});

const Envelope = z.object({
  jsonrpc: z.literal('2.0'),
  id: z.string().optional(),
  method: z.string(),
  params: z.looseObject({ hcp: z.string().default(HCP_VERSION) }),
});

const Cancel = z.object({ refId: RefId, reason: z.string().default('') });

/**
 * Checks a request, offer, notification or cancel. Unknown members are ignored, as HCP 1.x demands. Limits apply as the
 * message is read, so no depth of input can overflow the stack.
 *
 * @throws HcpError with the place and the cause of the first fault
 * @example
 * const parsed = parseAgentMessage(body, { shapeDepth: 8, options: 1000 });
 * if (parsed.kind !== 'cancel') draw(parsed.shape);
 */
export function parseAgentMessage(message: unknown, limits: MessageLimits = {}): ParsedMessage {
  const { id, method, params } = readAs(Envelope, message, 'MALFORMED_MESSAGE');
  if (!/^1\.\d+$/.test(params.hcp))
    throw new HcpError('VERSION_NOT_SUPPORTED', `expected 1.x, not ${quoted(params.hcp)}`, ['params', 'hcp']);
  if (method !== 'hcp/request' && method !== 'hcp/offer' && method !== 'hcp/cancel')
    throw new HcpError('METHOD_NOT_SUPPORTED', 'expected hcp/request, hcp/offer or hcp/cancel', ['method']);

  const parsed =
    method === 'hcp/cancel' ? readCancel(params, limits) : readQuestion(method, id, params, limits);
  // Unknown members are logged too, so they must also be JSON of a bounded depth.
  copyJson(message, 'MALFORMED_MESSAGE');
  return parsed;
}

function readCancel(params: unknown, limits: MessageLimits): ParsedCancel {
  const { refId, reason } = readAs(Cancel, params, 'MALFORMED_MESSAGE', ['params']);
  checkLimit(refId.length, limits.labelCharacters, 'characters', ['params', 'refId']);
  checkLimit(reason.length, limits.rationaleCharacters, 'characters', ['params', 'reason']);
  return { kind: 'cancel', refId, reason };
}

function readQuestion(
  method: QuestionMessage['method'],
  id: string | undefined,
  params: Record<string, unknown>,
  limits: MessageLimits,
): ParsedQuestion {
  const direction = method === 'hcp/request' ? 'REQUEST' : 'OFFER';
  const atom = parseAtom(direction, params.atom, limits, ['params', 'atom']);
  const isNotification = id === undefined && direction === 'OFFER';
  if (id !== atom.refId && !isNotification)
    throw new HcpError('MALFORMED_MESSAGE', 'expected the same text as params.atom.refId', ['id']);
  const kind = isNotification ? 'notification' : direction === 'OFFER' ? 'offer' : 'request';
  return { kind, refId: atom.refId, atom, shape: parseShape(params.shape, limits, ['params', 'shape']) };
}

export function parseAtom(
  direction: Atom['direction'],
  given: unknown,
  limits: MessageLimits,
  at: string[],
): Atom {
  const { criticality, vector, rationale, refId, ...rest } = readAs(
    AtomMembers,
    given,
    'MALFORMED_MESSAGE',
    at,
  );
  if ((rest.direction ?? direction) !== direction)
    throw new HcpError('MALFORMED_MESSAGE', `expected ${direction}, to match the method`, [
      ...at,
      'direction',
    ]);
  const { length } = typeof rationale === 'string' ? rationale : Object.values(rationale).join('');
  checkLimit(length, limits.rationaleCharacters, 'characters', [...at, 'rationale']);
  checkLimit(refId.length, limits.labelCharacters, 'characters', [...at, 'refId']);
  const mode = rest.mode ?? (direction === 'REQUEST' ? 'BLOCKING' : 'BACKGROUND');
  return { direction, mode, criticality, vector, rationale, refId };
}
