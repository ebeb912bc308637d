import type {
  Captions,
  CompositeShape,
  ContinuousShape,
  DiscreteShape,
  Shape,
  SymbolicShape,
} from './shape.js';

declare const answer: unique symbol;

/** A shape that tells the compiler the type of its answers. The member never exists at run time. */
export type TypedShape<Answer, S extends Shape = Shape> = S & { readonly [answer]?: { type: Answer } };

/** The type of a shape's answers: `unknown`, unless one of `shapes` built it. */
export type AnswerOf<S> = S extends { readonly [answer]?: { type: infer Answer } } ? Answer : unknown;

/** Text, an object or an array. */
export type SymbolicValue = string | object;

/**
 * Builders for the four shapes, whose answers are typed. A shape is checked when it is sent.
 *
 * @example
 * const trip = shapes.composite({
 *   seat: shapes.discrete(['aisle', 'window']),
 *   budget: shapes.continuous({ min: 0, max: 1000, unit: 'USD' }),
 * });
 * type Trip = AnswerOf<typeof trip>; // { seat: 'aisle' | 'window'; budget: number }
 */
export const shapes = {
  /** One of the options. */
  discrete: <const Option extends string>(
    options: readonly Option[],
    more: Captions & { value?: NoInfer<Option> } = {},
  ): TypedShape<Option, DiscreteShape> => ({
    ...more,
    type: 'DISCRETE',
    options: [...options],
    multiSelect: false,
  }),

  /** Any number of the options. */
  multiSelect: <const Option extends string>(
    options: readonly Option[],
    more: Captions & { value?: readonly NoInfer<Option>[] } = {},
  ): TypedShape<Option[], DiscreteShape> => ({
    ...more,
    type: 'DISCRETE',
    options: [...options],
    multiSelect: true,
  }),

  /** A number from `min` to `max`. `step` is a hint for the client, and an answer may lie between steps. */
  continuous: (
    range: Captions & { min: number; max: number; step?: number; unit?: string; value?: number },
  ): TypedShape<number, ContinuousShape> => ({ ...range, type: 'CONTINUOUS' }),

  /** Content of a media type, `text/plain` unless given. HCP allows an object or array for any type: a codec narrows that. */
  symbolic: (
    content: Captions & { mimeType?: string; value?: SymbolicValue } = {},
  ): TypedShape<SymbolicValue, SymbolicShape> => ({
    ...content,
    type: 'SYMBOLIC',
    mimeType: content.mimeType ?? 'text/plain',
  }),

  /** An answer for every field. */
  composite: <Fields extends Record<string, Shape>>(
    fields: Fields,
    captions: Captions = {},
  ): TypedShape<{ [Key in keyof Fields]: AnswerOf<Fields[Key]> }, CompositeShape> => ({
    ...captions,
    type: 'COMPOSITE',
    fields: Object.entries(fields).map(([key, shape]) => ({ key, shape })),
  }),
};
