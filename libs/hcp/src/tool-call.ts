import { z } from 'zod';
import type { NotificationMessage, QuestionMessage } from './agent-message.js';
import { buildMessage } from './build-message.js';
import { HcpError, quoted, readAs, type Path } from './error.js';
import type { MessageLimits } from './limits.js';
import { readModelJson } from './model-json.js';
import { withoutNulls } from './parse-shape.js';
import { SHAPE_TYPES } from './shape.js';

export const HCP_TOOL_NAMES = ['HCP_Request', 'HCP_Offer'] as const;
export type HcpToolName = (typeof HCP_TOOL_NAMES)[number];

/**
 * Whether a model's tool call is one for `forwardToolCall`.
 *
 * @example
 * if (isHcpTool(call.name)) send(agent.forwardToolCall(call.name, call.input));
 */
export const isHcpTool = (name: string): name is HcpToolName =>
  HCP_TOOL_NAMES.some((known) => known === name);

export interface ToolCallOptions {
  limits?: MessageLimits;
  /** The refId for a call that names none. A new UUID unless given. */
  refId?: string;
}

// Models quote numbers and booleans, and write null for what they leave out. Such slips have only one meaning.

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const asNumber = (given: unknown) =>
  typeof given === 'string' && NUMBER.test(given.trim()) ? Number(given) : given;
const asBoolean = (given: unknown) => (given === 'true' ? true : given === 'false' ? false : given);

const Members = z
  .looseObject({})
  .nullish()
  .transform((members) => withoutNulls(members ?? {}) as Record<string, unknown>);
const membersOf = (given: unknown, at: Path) => readAs(Members, given, 'MALFORMED_TOOL_CALL', at);

/**
 * The wire message for a model's call of `HCP_Request` or `HCP_Offer`. It opens and logs nothing, unlike
 * `HcpAgent.forwardToolCall`.
 *
 * @throws HcpError whose message is fit to show to the model
 * @example
 * messageFromToolCall('HCP_Request', { topology: 'CONTINUOUS', physics: { rationale }, params: { min: 0, max: 9 } });
 */
export function messageFromToolCall(
  name: string,
  args: unknown,
  options: ToolCallOptions = {},
): QuestionMessage | NotificationMessage {
  if (!isHcpTool(name))
    throw new HcpError('MALFORMED_TOOL_CALL', `expected ${HCP_TOOL_NAMES.join(' or ')}, not ${quoted(name)}`);
  const call = membersOf(readModelJson(args), []);
  const physics = membersOf(call.physics, ['physics']);
  const at = ['physics', 'expectsResult'];
  const expectsResult = readAs(
    z.boolean().default(true),
    asBoolean(physics.expectsResult),
    'MALFORMED_TOOL_CALL',
    at,
  );
  if (!expectsResult && name === 'HCP_Request')
    throw new HcpError('MALFORMED_TOOL_CALL', 'a request always expects an answer, so use HCP_Offer', at);

  const vector = Object.entries(membersOf(physics.vector, ['physics', 'vector']));
  const atom = {
    rationale: physics.rationale ?? 'No rationale provided.',
    refId: physics.refId === '' ? options.refId : (physics.refId ?? options.refId),
    mode: physics.mode === 'BLOCKING' || physics.mode === 'BACKGROUND' ? physics.mode : undefined,
    criticality: asNumber(physics.criticality),
    vector: Object.fromEntries(vector.map(([axis, share]) => [axis, asNumber(share)])),
  };
  const kind = name === 'HCP_Request' ? 'request' : expectsResult ? 'offer' : 'notification';
  return buildMessage(kind, shapeOf(call, []), atom, options.limits, {
    atom: ['physics'],
    shape: ['params'],
  });
}

/** A wire shape from `{topology, params, value?}`. `readModelJson` has bounded the depth. */
function shapeOf(definition: Record<string, unknown>, at: Path): unknown {
  const type = readAs(z.enum(SHAPE_TYPES), definition.topology, 'MALFORMED_TOOL_CALL', [...at, 'topology']);
  const params = membersOf(definition.params, [...at, 'params']);
  return mended({ ...params, type, value: definition.value ?? params.value }, [...at, 'params']);
}

function mended(shape: Record<string, unknown>, at: Path): unknown {
  if (shape.type === 'DISCRETE') return { ...shape, multiSelect: asBoolean(shape.multiSelect) };
  if (shape.type === 'COMPOSITE') return { ...shape, fields: fieldsOf(shape.fields, [...at, 'fields']) };
  if (shape.type !== 'CONTINUOUS') return shape;
  const numbers = ['min', 'max', 'step', 'value'].map((name) => [name, asNumber(shape[name])] as const);
  return { ...shape, ...Object.fromEntries(numbers) };
}

/** Takes an object from key to definition, or a list of `{key, shape}` or `{key, topology, params}`. */
function fieldsOf(fields: unknown, at: Path): unknown {
  const read = (given: unknown, path: Path) => {
    const definition = membersOf(given, path);
    return 'type' in definition && !('topology' in definition)
      ? mended(definition, path)
      : shapeOf(definition, path);
  };
  if (typeof fields !== 'object' || fields === null)
    throw new HcpError(
      'MALFORMED_TOOL_CALL',
      'expected an object from each key to its {topology, params}',
      at,
    );
  if (!Array.isArray(fields))
    return Object.entries(fields).map(([key, definition]) => ({
      key,
      shape: read(definition, [...at, key]),
    }));
  return fields.map((item, i) => {
    const { key, shape } = membersOf(item, [...at, i]);
    return { key, shape: shape === undefined ? read(item, [...at, i]) : read(shape, [...at, i, 'shape']) };
  });
}
