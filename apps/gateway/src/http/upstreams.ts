import { Agent, type Dispatcher } from 'undici';
import type { UpstreamRequest } from './upstream-request.js';

/** Shorter than servers keep an idle connection. A request that met one closing would have an unknown outcome. */
export const IDLE_MS = 1000;

/** How far one request got. */
export interface Exchange {
  /** False only if no byte of it left this process. */
  isDispatched: boolean;
  status?: number;
  contentType?: string;
  /** Present if the whole answer came. */
  body?: Buffer;
  /** Why it did not. It names no host. */
  trouble?: string;
}

interface Limits {
  timeoutMs: number;
  answerBytes: number;
}

/** Sends each request at most once, over pooled connections, and follows no redirect. */
export class Upstreams {
  private readonly pools = new Agent({
    keepAliveTimeout: IDLE_MS,
    allowH2: false,
    // One deadline covers the whole exchange.
    headersTimeout: 0,
    bodyTimeout: 0,
  });

  constructor(private readonly limits: Limits) {}

  /** Never rejects. */
  send(base: string, { method, path, headers, body }: UpstreamRequest): Promise<Exchange> {
    const { origin, pathname } = new URL(base);
    const options = {
      origin,
      method,
      path: pathname === '/' ? path : pathname + path,
      headers,
      body: body === undefined ? null : JSON.stringify(body),
      idempotent: false,
    };
    return new Promise((resolve) => this.pools.dispatch(options, new Handler(this.limits, resolve)));
  }

  close(): Promise<void> {
    return this.pools.destroy();
  }
}

class Handler implements Dispatcher.DispatchHandler {
  private readonly exchange: Exchange = { isDispatched: false };
  private readonly deadline: NodeJS.Timeout;
  private controller?: Dispatcher.DispatchController;
  private chunks: Buffer[] = [];
  private length = 0;
  private isOver = false;

  constructor(
    private readonly limits: Limits,
    private readonly resolve: (exchange: Exchange) => void,
  ) {
    const { timeoutMs } = limits;
    this.deadline = setTimeout(() => this.giveUp(`it took over ${timeoutMs} ms`), timeoutMs);
  }

  /** undici calls this just before it writes the request, and again if it means to write it a second time. */
  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    if (this.isOver || this.exchange.isDispatched) this.giveUp('the connection was lost');
    else this.exchange.isDispatched = true;
  }

  onResponseStart(_: unknown, status: number, headers: Record<string, unknown>): void {
    if (status >= 200) Object.assign(this.exchange, { status, contentType: String(headers['content-type']) });
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    const { answerBytes } = this.limits;
    if ((this.length += chunk.length) > answerBytes) this.giveUp(`its answer is over ${answerBytes} bytes`);
    else if (this.chunks.push(chunk) > 1024) this.chunks = [Buffer.concat(this.chunks)];
  }

  onResponseEnd(): void {
    this.end({ body: Buffer.concat(this.chunks) });
  }

  onResponseError(_: unknown, { code = 'no code' }: NodeJS.ErrnoException): void {
    this.end({ trouble: `the connection ${this.exchange.isDispatched ? 'was lost' : 'failed'} (${code})` });
  }

  private giveUp(trouble: string): void {
    this.end({ trouble });
    this.controller?.abort(new Error(trouble));
  }

  private end(last: Partial<Exchange>): void {
    this.isOver = true;
    clearTimeout(this.deadline);
    this.resolve({ ...this.exchange, ...last });
  }
}
