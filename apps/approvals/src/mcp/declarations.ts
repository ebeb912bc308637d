import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { hcpTools, type ToolSchema } from '#hcp';
import { AuthorityArguments, CheckArguments, QuestionArguments } from './arguments.js';
import type { Defaults } from './defaults.js';

export const INSTRUCTIONS =
  'These tools reach a person in their own inbox. Use HCP_Request for a value or a choice, HCP_Offer to show a draft, ' +
  'and request_authority before you spend money or act in their name: an answer to a question is never authority. ' +
  'People take minutes or hours, so a result is often PENDING. Then give them its link, and call check_request with its id.';

const IF_PENDING =
  'If `state` is PENDING, the person has not answered yet: give them `url`, then call check_request with `id`. Do not ask again in other words.';

const REQUEST_AUTHORITY =
  'Ask a person to sign authority for you to act in their name within limits, such as to buy, book or pay. Call it before you act. ' +
  'They read the terms in their own inbox, and sign them, change the limits and sign, or reject them with a correction. ' +
  'Only the `state` APPROVED is authority, and only for the terms in the `mandate` that comes with it, which may differ from yours. ' +
  `REJECTED, EXPIRED and CANCELLED give none. ${IF_PENDING}`;

const CHECK_REQUEST =
  'Get the outcome of an earlier HCP_Request, HCP_Offer or request_authority, or of an action that was held for review, by its id, waiting a little if there is none yet. ' +
  'It never asks the person again, and can be called any number of times.';

/** No tool has an `outputSchema`, since the SDK's client would hold errors to it too. */
export function declarations({ person }: Defaults): Tool[] {
  const naming = (schema: ToolSchema, name: string): ToolSchema =>
    person === undefined
      ? { ...schema, required: [...schema.required, name] }
      : {
          ...schema,
          properties: {
            ...schema.properties,
            [name]: { ...schema.properties[name], description: `Leave it out to ask ${person}` },
          },
        };
  const annotations = { readOnlyHint: false, destructiveHint: false };
  return [
    ...hcpTools('mcp', { extraProperties: schemaOf(QuestionArguments).properties }).map((tool) => ({
      name: tool.name,
      description: `${tool.description} ${IF_PENDING}`,
      inputSchema: naming(tool.inputSchema, 'person'),
      annotations,
    })),
    {
      name: 'request_authority',
      description: REQUEST_AUTHORITY,
      inputSchema: naming(schemaOf(AuthorityArguments), 'principal'),
      annotations,
    },
    {
      name: 'check_request',
      description: CHECK_REQUEST,
      inputSchema: schemaOf(CheckArguments),
      annotations: { readOnlyHint: true },
    },
  ];
}

/** Leaves out the keywords that cost a model tokens and tell it nothing, or that some vendors refuse. */
function schemaOf(schema: z.ZodObject): ToolSchema {
  const { properties, required = [] } = z.toJSONSchema(schema, {
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.format === 'date-time') delete jsonSchema.pattern;
      else delete jsonSchema.format;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      delete jsonSchema.propertyNames;
      delete jsonSchema.additionalProperties;
    },
  });
  return { type: 'object', properties: properties as ToolSchema['properties'], required };
}
