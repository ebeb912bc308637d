import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { quote, Refusal } from '#hacp';
import type { Core } from '../../core/core.js';
import type { McpConfig } from '../config.js';
import type { Pins } from '../store/pins.js';
import type { Connection } from '../upstream/connection.js';
import type { DeclaredTool } from '../upstream/tool-list.js';
import { GuardedTool, targetOf } from './guarded-tool.js';

/** The tools that may be shown and called: those that the config lists, while they are as they were pinned. */
export class Catalog {
  private readonly listed: Map<string, GuardedTool | 'pass'>;
  private readonly configured: Map<string, string>;
  /** So that each change is logged once. */
  private readonly reported = new Map<string, string | undefined>();

  constructor(
    private readonly core: Core,
    { tools, fingerprints }: McpConfig,
    private readonly pins: Pins,
  ) {
    this.configured = new Map(Object.entries(fingerprints));
    this.listed = new Map(
      Object.entries(tools).map(([name, tool]) => [
        name,
        tool === 'pass' ? tool : new GuardedTool(name, tool, core.config.audience),
      ]),
    );
  }

  get guarded(): GuardedTool[] {
    return [...this.listed.values()].filter((tool) => tool !== 'pass');
  }

  isListed(name: string): boolean {
    return this.listed.has(name);
  }

  entryFor(name: string): GuardedTool | 'pass' {
    const entry = this.listed.get(name);
    if (!entry) throw new Refusal('TOOL_NOT_LISTED', `the gateway's config lists no tool ${quote(name)}`);
    return entry;
  }

  /** A changed tool is hidden too, since its new description is what could mislead a model. */
  async offeredBy(connection: Connection): Promise<Tool[]> {
    const declared = await connection.tools();
    const offered: Tool[] = [];
    for (const name of this.listed.keys()) {
      const each = declared.get(name);
      if (!each) this.report(name, undefined, 'the config lists a tool that the MCP server does not declare');
      else if (await this.isAsPinned(each)) offered.push(each.tool);
    }
    return offered;
  }

  async require(name: string, connection: Connection): Promise<DeclaredTool> {
    const declared = (await connection.tools()).get(name);
    if (!declared) throw new Refusal('TOOL_NOT_LISTED', `the MCP server has no tool ${quote(name)}`);
    if (await this.isAsPinned(declared)) return declared;
    throw new Refusal(
      'TOOL_CHANGED',
      `the schema or description of ${quote(name)} has changed. It is refused until the gateway's operator accepts that`,
    );
  }

  private async isAsPinned({ tool: { name }, fingerprint }: DeclaredTool): Promise<boolean> {
    const { audience, mode } = this.core.config;
    const target = targetOf(audience, name);
    const pinned =
      this.configured.get(name) ??
      (mode === 'enforce'
        ? await this.pins.pin(target, fingerprint)
        : ((await this.pins.get(target)) ?? fingerprint));
    if (pinned !== fingerprint)
      this.report(
        name,
        fingerprint,
        'a tool has changed. To accept that, put this fingerprint in mcp.fingerprints',
      );
    return pinned === fingerprint;
  }

  private report(tool: string, fingerprint: string | undefined, message: string): void {
    if (this.reported.has(tool) && this.reported.get(tool) === fingerprint) return;
    this.reported.set(tool, fingerprint);
    this.core.logger.warn({ tool, fingerprint }, message);
  }
}
