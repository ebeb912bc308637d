import { z } from 'zod';
import { checkAs, isObject, parseJson, Refusal } from '#hacp';
import type { ActionCall } from '#receiver';
import { LIMITS } from '#rules';
import type { Caller } from '../caller.js';
import type { Action, Arguments, GuardedTool } from './guarded-tool.js';
import { ENVELOPE_KEY } from './results.js';

/** What the ledger takes in one record, less room for the rest of an envelope. */
const MAX_ACTION_BYTES = LIMITS.recordBytes - 16 * 1024;
/** Envelopes, reviews and bundles each wrap the arguments in more levels, and all must stay within the ledger's limit. */
const MAX_ARGUMENTS_DEPTH = LIMITS.nestingDepth / 2;

const Params = z.looseObject({
  name: z.string(),
  arguments: z.record(z.string(), z.unknown()).nullish(),
  _meta: z.record(z.string(), z.unknown()).optional(),
});

export interface ToolCall {
  name: string;
  args: Arguments;
  /** Not yet checked. */
  envelope?: unknown;
}

export function toolCallIn(params: unknown): ToolCall {
  const { name, arguments: args, _meta } = checkAs(Params, params, 'MALFORMED_TOOL_CALL');
  return { name, args: args ?? {}, envelope: _meta?.[ENVELOPE_KEY] };
}

export function actionOf(tool: GuardedTool, args: Arguments): Action {
  parseJson(JSON.stringify(args), MAX_ARGUMENTS_DEPTH);
  const action = tool.actionFor(args);
  if (Buffer.byteLength(JSON.stringify(action)) > MAX_ACTION_BYTES)
    throw new Refusal('TOO_LARGE', `the arguments of a guarded tool may have ${MAX_ACTION_BYTES} bytes`);
  return action;
}

/** What the receiver is asked about an envelope that a caller sent. */
export function actionCallOf(
  tool: GuardedTool,
  action: Action,
  envelope: unknown,
  { identity }: Caller,
): ActionCall {
  if (!isObject(envelope) || typeof envelope.mandateRef !== 'string' || typeof envelope.agent !== 'string')
    throw new Refusal(
      'MALFORMED_ENVELOPE',
      `_meta["${ENVELOPE_KEY}"] is not an envelope with an agent and a mandateRef`,
    );
  const authenticatedAgent = identity === 'stdio' ? envelope.agent : (identity.agent ?? '');
  return { envelope, authenticatedAgent, target: tool.target, policy: tool.policyFor(action) };
}

/** A call with no envelope is signed with the configured agent's key, so only that agent may make one. */
export function requireSigningAgent<T extends { id: string }>(agent: T | undefined, { identity }: Caller): T {
  if (agent && (identity === 'stdio' || identity.agent === agent.id)) return agent;
  const why = agent ? 'the gateway signs only for another agent' : 'the gateway has no agent to sign for';
  throw new Refusal(
    'ENVELOPE_MISSING',
    `this tool needs a signed envelope in _meta["${ENVELOPE_KEY}"], since ${why}`,
  );
}
