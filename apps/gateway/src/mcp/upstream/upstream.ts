import { EventEmitter } from 'node:events';
import type { Notification } from '@modelcontextprotocol/sdk/types.js';
import type { Logger } from 'pino';
import { cut, Refusal } from '#hacp';
import type { UpstreamAddress } from './address.js';
import { Connection, reasonOf, TOOLS_CHANGED } from './connection.js';

const PAUSE_MS = { first: 200, longest: 30_000 };

/** The MCP server behind the gateway. When it dies, it is started again or dialled again. */
export class Upstream {
  /** The last connection that was opened, which may have ended since. */
  latest?: Connection;
  private connecting?: { connection: Connection; opened: Promise<Connection> };
  private readonly events = new EventEmitter().setMaxListeners(0);
  private pauseMs = PAUSE_MS.first;
  private timer?: NodeJS.Timeout;
  private isClosed = false;

  constructor(
    private readonly address: UpstreamAddress,
    private readonly logger: Logger,
  ) {}

  /** A caller does not wait for the pause between restarts. The `cause` of its refusal says what went wrong. */
  connection(): Promise<Connection> {
    if (this.isClosed) return Promise.reject(new Refusal('SHUTTING_DOWN', 'the gateway is stopping'));
    if (this.latest?.isOpen) return Promise.resolve(this.latest);
    return (this.connecting ??= this.connect()).opened;
  }

  /** A connection that has just given its tool list. One that turns out to have ended is replaced once. */
  async checkedConnection(): Promise<Connection> {
    for (let isLast = false; ; isLast = true) {
      const connection = await this.connection();
      try {
        await connection.toolsNow();
        return connection;
      } catch (error) {
        if ('url' in this.address) await connection.probe();
        if (connection.isOpen || isLast) throw this.unavailable(error);
      }
    }
  }

  /** Calls `listener` when one of the server's lists may have changed. Gives the function that stops that. */
  onListChanged(listener: (notification: Notification) => void): () => void {
    this.events.on('changed', listener);
    return () => this.events.off('changed', listener);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    await Promise.all([this.connecting?.connection.close(), this.latest?.close()]);
  }

  private connect() {
    const startedAt = performance.now();
    const connection: Connection = new Connection(this.address, {
      onStderr: (line) => this.logger.info({ line }, 'the MCP server wrote to standard error'),
      // Logs and resource updates are dropped, since nothing says which caller they are for.
      onNotification: ({ method }) =>
        void (
          /^notifications\/(tools|resources|prompts)\/list_changed$/.test(method) && this.announce(method)
        ),
      onClose: () => {
        if (this.isClosed || this.latest !== connection) return;
        this.logger.warn('the connection to the MCP server ended');
        if (performance.now() - startedAt > PAUSE_MS.longest) this.pauseMs = PAUSE_MS.first;
        this.reconnectLater();
      },
    });
    const opened = connection.open().then(
      () => {
        [this.latest, this.connecting] = [connection, undefined];
        this.announce(TOOLS_CHANGED);
        return connection;
      },
      (error: unknown) => {
        this.connecting = undefined;
        this.reconnectLater();
        throw this.unavailable(error);
      },
    );
    return { connection, opened };
  }

  private announce(method: string): void {
    this.events.emit('changed', { method });
  }

  private reconnectLater(): void {
    clearTimeout(this.timer);
    if (this.isClosed) return;
    this.timer = setTimeout(() => void this.connection().catch(() => undefined), this.pauseMs);
    this.pauseMs = Math.min(2 * this.pauseMs, PAUSE_MS.longest);
  }

  /** The reason may name a path or a host, so only the log has it. */
  private unavailable(cause: unknown): Refusal {
    this.logger.warn({ reason: cut(reasonOf(cause)) }, 'the MCP server is not available');
    return new Refusal('UPSTREAM_UNREACHABLE', 'the MCP server behind the gateway is not available', {
      cause,
    });
  }
}
