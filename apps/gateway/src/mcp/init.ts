import { Refusal } from '#hacp';

/** The `mcp` section of a new config, as YAML text. */
export function mcpSection(_: { command: string[] } | { url: string }): Promise<string> {
  return Promise.reject(new Refusal('WRONG_CALL', 'an MCP server cannot be listed yet'));
}
