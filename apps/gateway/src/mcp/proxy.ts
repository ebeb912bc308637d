import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { ErrorCode, type Notification, type Progress } from '@modelcontextprotocol/sdk/types.js';
import { newServer } from '#mcp';
import type { Core } from '../core/core.js';
import { SigningAgent } from './agent/signing-agent.js';
import { agentOf, type Caller } from './caller.js';
import type { McpConfig } from './config.js';
import { Enforcer } from './enforcer.js';
import type { Mode, Parts } from './mode.js';
import { Observer } from './observer.js';
import { ProtocolError } from './protocol-error.js';
import { openMcpDatabase } from './store/database.js';
import { forgetErasedCalls } from './store/erased-calls.js';
import { Pins } from './store/pins.js';
import { Catalog } from './tools/catalog.js';
import { Upstream } from './upstream/upstream.js';

/** One MCP server under HACP, for both transports. */
export class McpProxy {
  private readonly mode: Mode;
  private readonly underWay = new Set<Promise<unknown>>();

  private constructor(private readonly parts: Parts) {
    this.mode =
      parts.core.config.mode === 'enforce'
        ? new Enforcer(parts)
        : new Observer(parts, (work) => this.track(work));
  }

  /** It is closed with `core`. */
  static async open(core: Core, config: McpConfig): Promise<McpProxy> {
    const { file } = core.config;
    const db = await core.openStore(openMcpDatabase);
    core.onClose(() => db.destroy());
    core.receiver.followErasures((isErased) => forgetErasedCalls(db, isErased));
    const agent =
      config.agent && (await SigningAgent.open(core, config.agent, config.repeatWindowSeconds, db));
    const { command = [], env, cwd = '.', url, headers } = config;
    const upstream = new Upstream(
      url ? { url, headers } : { command, env, cwd: file.resolve(cwd) },
      core.logger,
    );
    core.onClose(() => upstream.close());
    const catalog = new Catalog(core, config, new Pins(db));
    await agent?.adoptUnsettled(catalog.guarded);
    try {
      await catalog.offeredBy(await upstream.checkedConnection());
    } catch (error) {
      // Anything else may pass, and each call tries again.
      const { code, syscall } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
      if (syscall?.startsWith('spawn'))
        throw file.fault(['mcp', 'command'], `cannot start it (${code}): check the program's path, and cwd`);
    }
    const proxy = new McpProxy({ core, config, upstream, catalog, agent });
    core.onClose(() => proxy.settled());
    return proxy;
  }

  /** A server for one client or for one request. It keeps no state. `leaving` is aborted when that client has gone. */
  serverFor(identity: Caller['identity'], leaving: AbortSignal): McpServer {
    const { core } = this.parts;
    const { capabilities, instructions } = this.mode.greeting();
    const mcp = newServer({ name: 'hacp-gateway', title: 'HACP Gateway' }, { instructions });
    // Given capabilities as an option, the SDK would answer for them itself, from its own empty lists.
    mcp.server.registerCapabilities(capabilities);
    // The SDK's typed handlers would parse requests and results, and drop the members that it does not know.
    mcp.server.fallbackRequestHandler = (request, { signal, _meta, sendNotification }) => {
      const progressToken = _meta?.progressToken;
      const onprogress =
        progressToken === undefined
          ? undefined
          : (progress: Progress) =>
              void sendNotification({
                method: 'notifications/progress',
                params: { ...progress, progressToken },
              }).catch(() => undefined);
      const caller = { identity, onprogress, signal: AbortSignal.any([signal, leaving]) };
      return this.track(core.calls.hold(agentOf(caller), () => this.mode.handle(request, caller))).catch(
        (error: unknown) => {
          throw error instanceof ProtocolError
            ? error
            : new ProtocolError(ErrorCode.InternalError, core.problems.of(error).detail);
        },
      );
    };
    return mcp;
  }

  /** Relays changes to the lists that clients are offered. Gives the function that stops that. */
  onListChanged(listener: (notification: Notification) => void): () => void {
    return this.parts.upstream.onListChanged((notification) => {
      const [, list = ''] = notification.method.split('/');
      if (list in this.mode.greeting().capabilities) listener(notification);
    });
  }

  /** Resolves once no request is under way. Ending the upstream sooner would leave outcomes unknown. */
  async settled(): Promise<void> {
    while (this.underWay.size > 0) await Promise.allSettled(this.underWay);
  }

  private track<T>(work: Promise<T>): Promise<T> {
    this.underWay.add(work);
    const done = () => this.underWay.delete(work);
    work.then(done, done);
    return work;
  }
}
