import { MAX_DEPTH } from '#hacp';

/** What one request may hold. The discovery document publishes these. */
export const LIMITS = {
  recordBytes: 256 * 1024,
  coopEntryBytes: 512 * 1024,
  nestingDepth: MAX_DEPTH,
  linesPerRequest: 100_000,
  idsPerStatusRequest: 1000,
  itemsPerPage: 1000,
} as const;
