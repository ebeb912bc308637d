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
export { agentEntry, clientEntry } from './entry-of.js';
export {
  parseAgentMessage,
  type AgentMessage,
  type Atom,
  type CancelMessage,
  type Mode,
  type NotificationMessage,
  type ParsedCancel,
  type ParsedMessage,
  type ParsedQuestion,
  type QuestionMessage,
  type Rationale,
} from './agent-message.js';
export { answerFault, isValueValid, normalizeAnswer } from './answer.js';
export { HcpError, type Fault, type HcpErrorCode } from './error.js';
export type { MessageLimits } from './limits.js';
export {
  acceptance,
  freeText,
  offeredValue,
  rejection,
  SYSTEM_CODES,
  systemError,
  type Answerable,
  type ClientMessage,
  type ErrorMessage,
  type ResultMessage,
  type SystemOutcome,
} from './response.js';
export { isWellFormed, parseShape } from './parse-shape.js';
export type { CompositeShape, ContinuousShape, DiscreteShape, Shape, SymbolicShape } from './shape.js';

export { HcpAgent, type HcpAgentOptions } from './agent.js';
export type { AskOptions } from './build-message.js';
export type { Codec } from './demands.js';
export { HCP_PROMPT } from './instructions.js';
export { toolResult, type Resolution, type ToolResult } from './resolution.js';
export { shapes, type AnswerOf, type SymbolicValue, type TypedShape } from './shapes.js';
export { isHcpTool, messageFromToolCall, type HcpToolName, type ToolCallOptions } from './tool-call.js';
export { hcpTools, type ToolDeclarations, type ToolFormat, type ToolSchema } from './tools.js';

// Kept for programs that already import them. The tag is on the export, so imports within this lib are not flagged.
export {
  /** @deprecated Internal to hacp-ledger. */
  SHAPE_TYPES,
} from './shape.js';
