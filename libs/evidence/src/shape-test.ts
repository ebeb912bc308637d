import { z } from 'zod';

/**
 * A fast test of whether a value fits a schema, for code that checks millions. It builds no copy and names no fault.
 * The schema is compiled on first use, unless zod is set to `jitless`, as on a page that forbids `eval`.
 *
 * @example
 * const isFeedItem = shapeTest(FeedItem);
 * if (isFeedItem(value)) console.log(value.seq);
 */
export function shapeTest<T>(schema: z.ZodType<T, T>): (value: unknown) => value is T {
  let compiled: typeof schema | undefined;
  return (value): value is T =>
    z.validate((compiled ??= z.config().jitless ? schema : z.compile(schema)), value);
}
