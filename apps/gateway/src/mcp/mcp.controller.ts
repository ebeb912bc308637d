import { Controller, Req, Res, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { z } from 'zod';
import { parseJson, Refusal } from '#hacp';
import { guardMcpOrigin, readBody, refuseMcpBatch, Route, SSE, type Request } from '#service';
import { Core } from '../core/core.js';
import { SharedLimit } from '../core/shared-limit.js';
import { MAX_MESSAGE_BYTES } from './caller.js';
import type { McpConfig } from './config.js';
import type { McpProxy } from './proxy.js';

const JsonRpc = z.looseObject({ jsonrpc: z.literal('2.0') });

/** The routes are declared public since observe mode lets anyone in. Each authenticates its caller itself. */
@Controller()
export class McpController implements OnModuleInit, OnModuleDestroy {
  private proxy!: McpProxy;
  private http!: typeof import('./http.js');
  private readonly stopping = new AbortController();
  private readonly streams = new SharedLimit(1024, 'event streams');
  private readonly bodies = new SharedLimit(64 * MAX_MESSAGE_BYTES, 'large requests');

  constructor(
    private readonly core: Core,
    private readonly adapterHost: HttpAdapterHost,
  ) {}

  async onModuleInit(): Promise<void> {
    const { config, settings, addresses, problems } = this.core;
    if (config.mode === 'enforce' && !config.authenticate)
      throw config.file.fault(['authenticate'], 'serving mcp on a port needs apiKeys or jwt. Or use --stdio');
    const server = this.adapterHost.httpAdapter.getInstance<FastifyInstance>();
    guardMcpOrigin(server, problems, { host: settings.host, addresses });
    // The SDK is slow to load, and a gateway with only routes never needs it.
    const { McpProxy } = await import('./proxy.js');
    this.http = await import('./http.js');
    this.proxy = await McpProxy.open(this.core, config.mcp as McpConfig);
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  @Route({
    method: 'POST',
    path: 'mcp',
    role: 'public',
    summary: "The MCP server's tools, over MCP's streamable HTTP",
    body: JsonRpc,
    answers: [[200, JsonRpc], [202]],
  })
  async post(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const { headers } = request;
    const agent = await this.agentOf(request);
    const bytes = Math.min(Number(headers['content-length'] ?? Infinity), MAX_MESSAGE_BYTES);
    await this.bodies.hold(
      agent,
      async () => {
        const message = parseJson(await readBody(request, MAX_MESSAGE_BYTES));
        refuseMcpBatch(message);
        await this.http.answer(
          this.proxy,
          { url: `${this.core.addresses.publicUrl}/mcp`, headers, message },
          agent,
          reply,
        );
      },
      bytes,
    );
  }

  @Route({
    method: 'GET',
    path: 'mcp',
    role: 'public',
    summary: 'MCP: notices that a list has changed',
    answers: [[200, { [SSE]: z.string() }]],
  })
  async stream(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const agent = await this.agentOf(request);
    await this.streams.hold(agent, () => this.http.streamChanges(this.proxy, reply, this.stopping.signal));
  }

  @Route({
    method: 'DELETE',
    path: 'mcp',
    role: 'public',
    summary: 'MCP: there is no session to end',
    answers: [[405]],
  })
  endSession(@Res() reply: FastifyReply): void {
    void reply.status(405).header('allow', 'GET, POST').send();
  }

  private async agentOf({ headers }: Request): Promise<string | undefined> {
    const { authenticator, config } = this.core;
    const proved = authenticator.agentOf(headers.authorization);
    if (config.mode === 'observe') return proved.catch(() => undefined);
    const agent = await proved;
    if (!agent) throw new Refusal('UNAUTHENTICATED', 'send an API key or a JWT, as Authorization: Bearer');
    return agent;
  }
}
