import { z } from 'zod';
import { answerFault } from './answer.js';
import { firstFault, HcpError, quoted, readAs, type Fault, type Path } from './error.js';
import { checkLimit, copyJson, MAX_SHAPE_DEPTH, type MessageLimits } from './limits.js';
import { SHAPE_TYPES, type Shape } from './shape.js';

const value = z.unknown().optional();

/** One shape, without a look into its fields' shapes. */
const Level = z.discriminatedUnion(
  'type',
  [
    z.object({
      type: z.literal('DISCRETE'),
      options: z.array(z.string()),
      multiSelect: z.boolean().default(false),
      value,
    }),
    z.object({
      type: z.literal('CONTINUOUS'),
      min: z.number(),
      max: z.number(),
      step: z.number().positive().nullish(),
      value,
    }),
    z.object({ type: z.literal('SYMBOLIC'), mimeType: z.string().default('text/plain'), value }),
    z.object({ type: z.literal('COMPOSITE'), fields: z.array(z.object({ key: z.string(), shape: value })) }),
  ],
  { error: `expected a shape whose type is one of ${SHAPE_TYPES.join(', ')}` },
);
type Level = z.infer<typeof Level>;

const text = z.string().nullish();
const CAPTIONS = z.object({ label: text, description: text });
const RANGE_CAPTIONS = CAPTIONS.extend({ unit: text });

/**
 * Whether a value is a shape that an agent may send: no empty range, no repeated key, and a default that fits. It
 * ignores labels, descriptions and units, which decide no answer. To show a shape, read it with `parseShape`.
 *
 * @example
 * isWellFormed({ type: 'CONTINUOUS', min: 10, max: 0 }); // false
 */
export function isWellFormed(value: unknown): value is Shape {
  const level = readLevel(value);
  if ('reason' in level) return false;
  return level.type !== 'COMPOSITE' || level.fields.every((field) => isWellFormed(field.shape));
}

/**
 * Checks a shape, and gives a copy with defaults filled in, and with no null or unknown members.
 *
 * @throws HcpError `MALFORMED_SHAPE` or `TOO_LARGE`
 * @example
 * parseShape({ type: 'SYMBOLIC' }, { shapes: 200 }); // { type: 'SYMBOLIC', mimeType: 'text/plain' }
 */
export function parseShape(shape: unknown, limits: MessageLimits = {}, at: Path = []): Shape {
  const maxDepth = Math.min(limits.shapeDepth ?? MAX_SHAPE_DEPTH, MAX_SHAPE_DEPTH);
  const seen = { shapes: 0, options: 0 };
  const checkText = (given: unknown, ...path: Path) => {
    if (typeof given === 'string') checkLimit(given.length, limits.labelCharacters, 'characters', path);
  };

  function read(given: unknown, path: Path, depth: number): Shape {
    checkLimit(++seen.shapes, limits.shapes, 'shapes in one message', at);
    const level = readLevel(given);
    if ('reason' in level) throw new HcpError('MALFORMED_SHAPE', level.reason, [...path, ...level.path]);
    const captions = readAs(
      level.type === 'CONTINUOUS' ? RANGE_CAPTIONS : CAPTIONS,
      given,
      'MALFORMED_SHAPE',
      path,
    );
    for (const [name, caption] of Object.entries(captions)) checkText(caption, ...path, name);
    const known = withoutNulls({ ...level, ...captions });

    if (level.type === 'SYMBOLIC') checkText(level.mimeType, ...path, 'mimeType');
    if (level.type === 'DISCRETE') {
      checkLimit((seen.options += level.options.length), limits.options, 'options in one message', at);
      for (const [i, option] of level.options.entries()) checkText(option, ...path, 'options', i);
    }
    if (level.type !== 'COMPOSITE') return copyJson(known, 'MALFORMED_SHAPE', path) as Shape;

    checkLimit(depth + 1, maxDepth, 'composites within each other', at);
    const fields = level.fields.map(({ key, shape: inner }, i) => {
      checkText(key, ...path, 'fields', i, 'key');
      return { key, shape: read(inner, [...path, 'fields', i, 'shape'], depth + 1) };
    });
    return { ...known, type: level.type, fields };
  }
  return read(shape, at, 0);
}

function readLevel(given: unknown): Level | Fault {
  const { data: level, error } = Level.safeParse(given);
  if (error) return firstFault(error);
  if (level.type === 'COMPOSITE') {
    const keys = new Set<string>();
    for (const [i, { key }] of level.fields.entries()) {
      if (keys.has(key)) return { path: ['fields', i, 'key'], reason: `${quoted(key)} is repeated` };
      keys.add(key);
    }
    return level;
  }
  if (level.type === 'CONTINUOUS' && level.min > level.max)
    return { path: ['min'], reason: `${level.min} is more than max, which is ${level.max}` };
  const fault =
    level.value === undefined || level.value === null ? undefined : answerFault(level, level.value);
  return fault ? { path: ['value'], reason: fault.reason } : level;
}

export const withoutNulls = (members: object): object =>
  Object.fromEntries(Object.entries(members).filter(([, member]) => member !== null && member !== undefined));
