import { z } from 'zod';

// HCP 1.0's four data shapes. Members that it does not name are kept and ignored.

export type Shape =
  | { type: 'DISCRETE'; options: string[]; multiSelect?: boolean; value?: unknown }
  | { type: 'CONTINUOUS'; min: number; max: number; step?: number | null; value?: unknown }
  | { type: 'SYMBOLIC'; mimeType?: string; value?: unknown }
  | { type: 'COMPOSITE'; fields: { key: string; shape: Shape }[] };

export const SHAPE_TYPES = ['DISCRETE', 'CONTINUOUS', 'SYMBOLIC', 'COMPOSITE'] as const;

const Shape: z.ZodType<Shape> = z.discriminatedUnion('type', [
  z.looseObject({
    type: z.literal('DISCRETE'),
    options: z.array(z.string()),
    multiSelect: z.boolean().optional(),
  }),
  z.looseObject({
    type: z.literal('CONTINUOUS'),
    min: z.number(),
    max: z.number(),
    step: z.number().positive().nullish(),
  }),
  z.looseObject({ type: z.literal('SYMBOLIC'), mimeType: z.string().optional() }),
  z.looseObject({
    type: z.literal('COMPOSITE'),
    fields: z.array(z.looseObject({ key: z.string(), shape: z.lazy(() => Shape) })),
  }),
]);

/** Whether a value is a shape that an agent may send: no empty range, no repeated key, and a default that fits. */
export const isWellFormed = (value: unknown): value is Shape =>
  Shape.safeParse(value).success && isCoherent(value as Shape);

/** Whether a value is an answer to a shape. `step` is only a hint, and a SYMBOLIC value's content is not judged. */
export function isValueValid(shape: Shape, value: unknown): boolean {
  switch (shape.type) {
    case 'CONTINUOUS':
      return typeof value === 'number' && value >= shape.min && value <= shape.max;
    case 'DISCRETE': {
      const options = new Set<unknown>(shape.options);
      return shape.multiSelect
        ? Array.isArray(value) && value.every((choice) => options.has(choice))
        : options.has(value);
    }
    case 'SYMBOLIC':
      return typeof value === 'string' || (typeof value === 'object' && value !== null);
    case 'COMPOSITE': {
      const { fields } = shape;
      if (typeof value !== 'object' || value === null || Object.keys(value).length !== fields.length)
        return false;
      // An object may list the fields in any order. A list of pairs must keep the shape's.
      const pairs = Array.isArray(value) ? value.map(pairOf) : undefined;
      return fields.every(({ key, shape: inner }, i) =>
        pairs
          ? pairs[i]?.[0] === key && isValueValid(inner, pairs[i][1])
          : Object.hasOwn(value, key) && isValueValid(inner, Reflect.get(value, key)),
      );
    }
  }
}

function isCoherent(shape: Shape): boolean {
  if (shape.type === 'COMPOSITE') {
    return (
      new Set(shape.fields.map(({ key }) => key)).size === shape.fields.length &&
      shape.fields.every((field) => isCoherent(field.shape))
    );
  }
  if (shape.type === 'CONTINUOUS' && shape.min > shape.max) return false;
  return shape.value === undefined || shape.value === null || isValueValid(shape, shape.value);
}

/** `[key, value]` or `{key, value}`. */
function pairOf(item: unknown): [unknown, unknown] | undefined {
  if (typeof item !== 'object' || item === null || Object.keys(item).length !== 2) return undefined;
  if (Array.isArray(item)) return item as [unknown, unknown];
  return 'key' in item && 'value' in item ? [item.key, item.value] : undefined;
}
