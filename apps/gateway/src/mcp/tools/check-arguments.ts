import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { LRUCache } from 'lru-cache';
import { cut, Refusal } from '#hacp';
import type { DeclaredTool } from '../upstream/tool-list.js';
import type { Arguments } from './guarded-tool.js';

/** Gives what is wrong, if anything. */
type Check = (args: Arguments) => string | undefined;

const checks = new LRUCache<string, Check>({ max: 1000 });

/** A server answers bad arguments with an error, which would leave the outcome unknown and the budget spent. */
export function checkArguments(declared: DeclaredTool, args: Arguments): void {
  const check = checks.get(declared.fingerprint) ?? compile(declared);
  checks.set(declared.fingerprint, check);
  const fault = check(args);
  if (fault !== undefined)
    throw new Refusal(
      'MALFORMED_TOOL_CALL',
      `the arguments do not fit the tool's schema: ${cut(fault, 600)}`,
    );
}

/** A schema that the SDK's validator cannot read is left to the server. It knows draft 7, in which `items` also binds `prefixItems`. */
function compile({ tool: { inputSchema } }: DeclaredTool): Check {
  if (JSON.stringify(inputSchema).includes('"prefixItems"')) return () => undefined;
  try {
    // A validator of its own, since a shared one would take two schemas with one `$id` for the same.
    const validate = new AjvJsonSchemaValidator().getValidator(inputSchema);
    return (args) => validate(args).errorMessage;
  } catch {
    return () => undefined;
  }
}
