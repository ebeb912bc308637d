import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import {
  McpError,
  ResultSchema,
  type Notification,
  type Request,
  type Result,
  type ServerCapabilities,
} from '@modelcontextprotocol/sdk/types.js';
import { VERSION } from '#mcp';
import { coalesce, withDeadline } from '#scheduling';
import type { UpstreamAddress } from './address.js';
import { readTools, type ToolList } from './tool-list.js';
import { transportTo, type OnStderr } from './transport.js';

/** A server started with npx may have to be downloaded first. */
const START_MS = 45_000;
const LIST_MS = 15_000;
const GOODBYE_MS = 1000;

export const TOOLS_CHANGED = 'notifications/tools/list_changed';

export interface Listeners {
  onStderr: OnStderr;
  onNotification?: (notification: Notification) => void;
  onClose?: () => void;
}

/**
 * One session with the upstream server, which all callers share. The SDK gives each request an id and a progress token
 * of its own. No client capability is declared, so the server's requests for sampling, elicitation or roots get -32601.
 */
export class Connection {
  isOpen = true;
  private readonly client = new Client({ name: 'hacp-gateway', version: VERSION });
  private list?: Promise<ToolList>;
  private probing?: Promise<unknown>;
  private readonly read = coalesce(async (callers: undefined[]) => {
    const tools = await readTools(this.client, LIST_MS);
    return callers.map(() => tools);
  });

  constructor(
    private readonly address: UpstreamAddress,
    private readonly listeners: Listeners,
  ) {}

  async open(): Promise<this> {
    const { client, address, listeners } = this;
    client.onclose = () => {
      if (!this.isOpen) return;
      this.isOpen = false;
      listeners.onClose?.();
    };
    client.fallbackNotificationHandler = (notification) => {
      if (notification.method === TOOLS_CHANGED) this.list = undefined;
      return Promise.resolve(listeners.onNotification?.(notification));
    };
    await client.connect(transportTo(address, listeners.onStderr), { timeout: START_MS });
    if ('url' in address) client.onerror = () => void this.probe();
    return this;
  }

  get capabilities(): ServerCapabilities {
    return this.client.getServerCapabilities() ?? {};
  }

  get instructions(): string | undefined {
    return this.client.getInstructions();
  }

  /** The list as it was last read, unless the server has since said that it changed. */
  tools(): Promise<ToolList> {
    return this.list ?? this.toolsNow();
  }

  /** Many servers change their tools and send no notice. */
  toolsNow(): Promise<ToolList> {
    const list = (this.list = this.read('tools', undefined));
    list.catch(() => (this.list = undefined));
    return list;
  }

  request(request: Request, options: RequestOptions): Promise<Result> {
    return this.client.request(request, ResultSchema, options);
  }

  /**
   * Over HTTP, a server that has died or forgotten the session shows only as an error, and the SDK would leave its calls
   * waiting. So after an error the server is pinged, and the connection ends unless it answers.
   */
  probe(): Promise<unknown> {
    return (this.probing ??= this.client
      .ping({ timeout: LIST_MS })
      .catch((error: unknown) => (error instanceof McpError ? undefined : this.client.close()))
      .finally(() => (this.probing = undefined)));
  }

  async close(): Promise<void> {
    const { transport } = this.client;
    this.client.onerror = undefined;
    if (transport instanceof StreamableHTTPClientTransport)
      await withDeadline(transport.terminateSession(), GOODBYE_MS, 'ending the session').catch(
        () => undefined,
      );
    await this.client.close();
  }
}

/** An error's text, without the prefix that the SDK adds each time that one is passed on. */
export function reasonOf(error: unknown): string {
  const { message, cause } = error as Error & { cause?: { code?: string } };
  return message.replace(/^(MCP error -?\d+: )+/, '') + (cause?.code ? ` (${cause.code})` : '');
}
