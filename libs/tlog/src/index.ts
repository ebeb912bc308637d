export { openCheckpoint, signCheckpoint, type Checkpoint } from './checkpoint.js';
export { cosignedAt, parseWitnessKey } from './cosignature.js';
export { TlogError, type TlogErrorCode } from './error.js';
export { Frontier } from './frontier.js';
export { EMPTY_ROOT, HASH_BYTES, leafHash, nodeHash, type Hash } from './hash.js';
export {
  isKeyName,
  openNote,
  parseNote,
  parseVerifierKey,
  signNote,
  verifierKey,
  type Note,
  type VerifierKey,
} from './note.js';
export {
  encodeEntryBundle,
  parseTilePath,
  sizeNeededFor,
  TILE_WIDTH,
  tileNodes,
  tilePath,
  type Tile,
} from './tile.js';
export { StoredTree, type NodeId, type ReadNodes } from './tree.js';
export {
  rememberingJoin,
  verifyConsistency,
  verifyInclusion,
  type Join,
  type TreeHead,
} from './verify-proof.js';

// Kept for programs that already import them. The tag is on the export, so imports within this lib are not flagged.
export {
  /** @deprecated Internal to hacp-ledger. */
  foldSubtrees,
  /** @deprecated Internal to hacp-ledger. */
  splitHashes,
} from './hash.js';
export {
  /** @deprecated Internal to hacp-ledger. */
  NOTE_KEY_TYPE,
} from './note.js';
