import { answerFault, normalizeAnswer } from './answer.js';
import { quoted, type Fault } from './error.js';
import type { Shape } from './shape.js';
import type { SymbolicValue } from './shapes.js';

/** Whether a SYMBOLIC answer is good content of one media type. Only `true` passes, so it must not be async. */
export type Codec = (value: SymbolicValue) => boolean;

/** What an agent demands of an answer beyond its shape. */
export interface Demands {
  codecs: ReadonlyMap<string, Codec>;
  /** An offer is read-only: an acceptance may fill in its empty leaves, but may change none. */
  isOffer: boolean;
}

export const demandFault = (shape: Shape, value: unknown, demands: Demands): Fault | undefined =>
  answerFault(shape, value) ?? leafFault(shape, normalizeAnswer(shape, value), demands);

function leafFault(shape: Shape, value: unknown, demands: Demands): Fault | undefined {
  if (shape.type === 'COMPOSITE') {
    for (const { key, shape: inner } of shape.fields) {
      const fault = leafFault(inner, Reflect.get(value as object, key), demands);
      if (fault) return { path: [key, ...fault.path], reason: fault.reason };
    }
    return undefined;
  }
  if (demands.isOffer && shape.value !== undefined && !isOffered(shape, value))
    return { path: [], reason: 'an acceptance cannot change what was offered' };
  if (shape.type !== 'SYMBOLIC') return undefined;
  const { mimeType = 'text/plain' } = shape;
  const reason = codecRefusal(demands.codecs.get(mimeType), value as SymbolicValue);
  return reason === undefined ? undefined : { path: [], reason: `not valid as ${quoted(mimeType)}${reason}` };
}

function codecRefusal(codec: Codec | undefined, value: SymbolicValue): string | undefined {
  try {
    const verdict: unknown = codec ? codec(value) : true;
    return verdict === true ? undefined : '';
  } catch (error) {
    return `: ${error instanceof Error ? error.message : String(error)}`;
  }
}

/** The order in which options were chosen does not count. */
function isOffered(shape: Exclude<Shape, { type: 'COMPOSITE' }>, value: unknown): boolean {
  const sorted = (choices: unknown) => [...new Set([choices].flat())].sort();
  return shape.type === 'DISCRETE' ? isSame(sorted(shape.value), sorted(value)) : isSame(shape.value, value);
}

/** Equality of JSON values, whatever the order of their members. */
function isSame(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a === b;
  const members = Object.entries(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    members.length === Object.keys(b).length &&
    members.every(([name, member]) => Object.hasOwn(b, name) && isSame(member, Reflect.get(b, name)))
  );
}
