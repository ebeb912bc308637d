import { utf8 } from '#bytes';

export const MAX_ID_BYTES = 4096;

/** Measured as JSON, since that is the form in which an id is stored and repeated. No character takes over six bytes. */
export const isOverlongId = (id: string): boolean =>
  id.length * 6 > MAX_ID_BYTES && utf8(JSON.stringify(id)).length - 2 > MAX_ID_BYTES;
