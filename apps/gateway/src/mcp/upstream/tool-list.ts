import { ResultSchema, ToolSchema, type Tool } from '@modelcontextprotocol/sdk/types.js';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { digestOf, isObject } from '#hacp';

const MAX_PAGES = 100;
const MAX_TOOLS = 5000;

/** A tool as the server declares it, less its `_meta`. */
export interface DeclaredTool {
  tool: Tool;
  /** The digest of all of `tool`, which is all that a model is shown of it. */
  fingerprint: string;
}

export type ToolList = ReadonlyMap<string, DeclaredTool>;

/** Reads every page. A tool that is malformed, or whose name is used twice, is left out and so cannot be called. */
export async function readTools(client: Client, timeout: number): Promise<ToolList> {
  if (!client.getServerCapabilities()?.tools) return new Map();
  const declared: unknown[] = [];
  const deadline = performance.now() + timeout;
  let cursor: unknown;
  for (let page = 0; page === 0 || typeof cursor === 'string'; page++) {
    if (page === MAX_PAGES) throw new Error(`its tool list has over ${MAX_PAGES} pages`);
    // Not `listTools`, whose parser drops the members that it does not know. A newer SDK would then change the fingerprints.
    const { tools, nextCursor } = await client.request(
      { method: 'tools/list', params: page === 0 ? {} : { cursor } },
      ResultSchema,
      { timeout: Math.max(1, Math.ceil(deadline - performance.now())) },
    );
    if (!Array.isArray(tools)) throw new Error('its answer to tools/list has no tools');
    if (declared.length + tools.length > MAX_TOOLS) throw new Error(`it has over ${MAX_TOOLS} tools`);
    declared.push(...(tools as unknown[]));
    cursor = nextCursor || undefined;
  }
  return byName(declared.filter(isObject));
}

function byName(declared: Record<string, unknown>[]): ToolList {
  const tools = new Map<string, DeclaredTool>();
  const seen = new Set<unknown>();
  for (const members of declared) {
    const tool = { ...members } as Tool;
    delete tool._meta;
    if (seen.has(tool.name)) tools.delete(tool.name);
    else if (ToolSchema.safeParse(tool).success) tools.set(tool.name, { tool, fingerprint: digestOf(tool) });
    seen.add(tool.name);
  }
  return tools;
}
