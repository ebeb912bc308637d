export {
  AcceptanceRates,
  addToRates,
  decisiveEntries,
  Flag,
  Interaction,
  interactionOf,
  Outcome,
} from './interaction.js';
export { isRejection, LogEntry, MAX_RESOLVES, messageOf, type Message } from './log-entry.js';
export { isValueValid, isWellFormed, type Shape } from './shape.js';

// Kept for programs that already import them. The tag is on the export, so imports within this lib are not flagged.
export {
  /** @deprecated Internal to hacp-ledger. */
  SHAPE_TYPES,
} from './shape.js';
