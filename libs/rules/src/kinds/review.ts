import type { Review } from '#hacp';
import type { KindDefinition } from './definition.js';
import { extensionKind } from './extension.js';

/** Logged whoever signed it, since the envelope that shows who may review can arrive later. */
export const reviewKind: KindDefinition<Review> = {
  ...extensionKind('review'),
  limited: ({ createdAt, notAfter }) => ({ times: { createdAt, notAfter } }),
};
