import { quoted, type Fault } from './error.js';
import type { CompositeShape, Shape } from './shape.js';

/**
 * Says why a value is no answer to a shape, or gives nothing if it is one. The fault's `path` holds the keys of the
 * composite fields that lead to it. `step` is only a hint, and a SYMBOLIC value's content is not judged.
 *
 * @example
 * answerFault({ type: 'CONTINUOUS', min: 0, max: 10 }, 11); // { path: [], reason: 'expected a number from 0 to 10' }
 */
export function answerFault(shape: Shape, value: unknown): Fault | undefined {
  const unless = (fits: boolean, reason: string) => (fits ? undefined : { path: [], reason });
  switch (shape.type) {
    case 'CONTINUOUS':
      return unless(
        typeof value === 'number' && value >= shape.min && value <= shape.max,
        `expected a number from ${shape.min} to ${shape.max}`,
      );
    case 'DISCRETE': {
      const options = new Set<unknown>(shape.options);
      return shape.multiSelect
        ? unless(
            Array.isArray(value) && value.every((choice) => options.has(choice)),
            'expected a list of the options',
          )
        : unless(options.has(value), 'expected one of the options');
    }
    case 'SYMBOLIC':
      return unless(typeof value === 'string' || isContainer(value), 'expected text, an object or an array');
    case 'COMPOSITE':
      return compositeFault(shape, value);
  }
}

/**
 * Whether a value is an answer to a shape. `answerFault` says why not.
 *
 * @example
 * isValueValid({ type: 'DISCRETE', options: ['aisle', 'window'] }, 'aisle'); // true
 */
export const isValueValid = (shape: Shape, value: unknown): boolean => !answerFault(shape, value);

/**
 * A valid answer with every composite as an object, since HCP also allows a list of pairs.
 *
 * @example
 * normalizeAnswer(trip, [['seat', 'aisle']]); // { seat: 'aisle' }
 */
export function normalizeAnswer(shape: Shape, value: unknown): unknown {
  if (shape.type !== 'COMPOSITE') return value;
  const given = new Map(pairsOf(value as object));
  return Object.fromEntries(
    shape.fields.map(({ key, shape: inner }) => [key, normalizeAnswer(inner, given.get(key))]),
  );
}

function compositeFault({ fields }: CompositeShape, value: unknown): Fault | undefined {
  if (!isContainer(value)) return { path: [], reason: 'expected an object with a member for each field' };
  const pairs = pairsOf(value);
  const given = new Map(pairs);
  for (const [i, { key, shape }] of fields.entries()) {
    if (!given.has(key)) return { path: [key], reason: 'this field has no answer' };
    // An object may list the fields in any order. A list of pairs must keep the shape's.
    if (Array.isArray(value) && pairs[i]?.[0] !== key)
      return { path: [key], reason: "a list of pairs must keep the order of the shape's fields" };
    const fault = answerFault(shape, Array.isArray(value) ? pairs[i]?.[1] : given.get(key));
    if (fault) return { path: [key, ...fault.path], reason: fault.reason };
  }
  if (pairs.length === fields.length) return undefined;
  for (const { key } of fields) given.delete(key);
  const [extra] = given.keys();
  const reason = typeof extra === 'string' ? `there is no field ${quoted(extra)}` : 'more items than fields';
  return { path: [], reason };
}

const isContainer = (value: unknown): value is object => typeof value === 'object' && value !== null;

type Pair = [key: unknown, value: unknown];

const pairsOf = (value: object): Pair[] =>
  Array.isArray(value) ? Array.from(value, pairOf) : Object.entries(value);

/** `[key, value]` or `{key, value}`. Anything else gets a key that matches no field. */
function pairOf(item: unknown): Pair {
  if (isContainer(item) && Object.keys(item).length === 2) {
    if (Array.isArray(item)) return item as Pair;
    if ('key' in item && 'value' in item) return [item.key, item.value];
  }
  return [undefined, undefined];
}
