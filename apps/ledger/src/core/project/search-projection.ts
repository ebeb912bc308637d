import { differingSearchTable } from '../read-model/compare-search.js';
import { SEARCH } from '../read-model/fields.js';
import { writeOwners } from '../read-model/owner-writer.js';
import { writePairs } from '../read-model/pair-writer.js';
import { writePeriods, writeTerms } from '../read-model/term-writer.js';
import { projectGrants } from './grants.js';
import type { Projection } from './projection.js';

/** The indexes behind searches, exports and a party's view. Each step reads what those before it wrote. */
export const searchProjection: Projection = {
  name: SEARCH,
  async project(run) {
    await writeTerms(run);
    await writePairs(run);
    await writeOwners(run);
    await writePeriods(run);
    await projectGrants(run);
  },
  differingTable: differingSearchTable,
};
