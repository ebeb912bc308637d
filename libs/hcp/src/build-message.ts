import {
  HCP_VERSION,
  parseAtom,
  type Atom,
  type Mode,
  type NotificationMessage,
  type QuestionMessage,
  type Rationale,
} from './agent-message.js';
import type { MessageLimits } from './limits.js';
import { parseShape } from './parse-shape.js';

/** Everything about a question but its shape. */
export interface AskOptions {
  rationale: Rationale;
  /** A new UUID unless given. */
  refId?: string;
  /** BLOCKING for a request and BACKGROUND for an offer, unless given. */
  mode?: Mode;
  /** From 0 to 1, and 0.5 unless given. */
  criticality?: number;
  vector?: Partial<Atom['vector']>;
}

type Kind = 'request' | 'offer' | 'notification';

/** Checks every part, and gives a message that shares no object with its arguments. */
export function buildMessage(
  kind: Kind,
  shape: unknown,
  atom: { [Name in keyof AskOptions]?: unknown },
  limits: MessageLimits = {},
  paths: { atom: string[]; shape: string[] } = { atom: [], shape: ['shape'] },
): QuestionMessage | NotificationMessage {
  const direction = kind === 'request' ? 'REQUEST' : 'OFFER';
  const params = {
    hcp: HCP_VERSION,
    atom: parseAtom(direction, { ...atom, refId: atom.refId ?? crypto.randomUUID() }, limits, paths.atom),
    shape: parseShape(shape, limits, paths.shape),
  };
  if (kind === 'notification') return { jsonrpc: '2.0', method: 'hcp/offer', params };
  return { jsonrpc: '2.0', id: params.atom.refId, method: `hcp/${kind}`, params };
}
