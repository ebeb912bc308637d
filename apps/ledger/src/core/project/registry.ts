import type { Projection } from './projection.js';
import { searchProjection } from './search-projection.js';

/** The projections that follow the core one. Each needs its row in the table `projections`. */
export const PROJECTIONS: readonly Projection[] = [searchProjection];
