import { PARAMS_HELP, PHYSICS_HELP, RESULT_HELP, TOOL_DESCRIPTIONS, TOPOLOGY_HELP } from './instructions.js';
import { SHAPE_TYPES } from './shape.js';
import { HCP_TOOL_NAMES, type HcpToolName } from './tool-call.js';

export type ToolSchema = { type: 'object'; properties: Record<string, object>; required: string[] };

type Named = { name: HcpToolName; description: string };
type Declaration = Named & { parameters: ToolSchema };

/** The declarations as each vendor's API takes them. */
export interface ToolDeclarations {
  mcp: (Named & { inputSchema: ToolSchema })[];
  anthropic: (Named & { input_schema: ToolSchema })[];
  /** The flat form, which OpenAI's Responses API takes too. */
  neutral: (Declaration & { type: 'function' })[];
  /** For Chat Completions. */
  openai: { type: 'function'; function: Declaration }[];
  gemini: { function_declarations: Declaration[] };
}
export type ToolFormat = keyof ToolDeclarations;

const FORMATS: { [Format in ToolFormat]: (tools: Declaration[]) => ToolDeclarations[Format] } = {
  mcp: (tools) => tools.map(({ parameters, ...named }) => ({ ...named, inputSchema: parameters })),
  anthropic: (tools) => tools.map(({ parameters, ...named }) => ({ ...named, input_schema: parameters })),
  neutral: (tools) => tools.map((tool) => ({ type: 'function', ...tool })),
  openai: (tools) => tools.map((tool) => ({ type: 'function', function: tool })),
  gemini: (tools) => ({ function_declarations: tools }),
};

/**
 * The declarations of `HCP_Request` and `HCP_Offer` for one vendor. `extraProperties` adds optional arguments of your
 * own, as JSON Schemas, which `forwardToolCall` ignores.
 *
 * @example
 * await anthropic.messages.create({ model, messages, max_tokens: 1024, tools: hcpTools('anthropic') });
 */
export function hcpTools<Format extends ToolFormat>(
  format: Format,
  { extraProperties }: { extraProperties?: Record<string, object> } = {},
): ToolDeclarations[Format] {
  if (!Object.hasOwn(FORMATS, format))
    throw new RangeError(`the tool format must be one of ${Object.keys(FORMATS).join(', ')}`);
  const declare = (name: HcpToolName): Declaration => ({
    name,
    description: `${TOOL_DESCRIPTIONS[name]} ${RESULT_HELP}`,
    parameters: {
      type: 'object',
      properties: {
        ...extraProperties,
        topology: { type: 'string', enum: [...SHAPE_TYPES], description: TOPOLOGY_HELP },
        physics: { type: 'object', description: PHYSICS_HELP },
        params: { type: 'object', description: PARAMS_HELP },
      },
      required: ['topology', 'physics', 'params'],
    },
  });
  return FORMATS[format](HCP_TOOL_NAMES.map(declare));
}
