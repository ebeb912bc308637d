import { Controller, Req, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Addresses, Problems, queryOf, refuseMcpBatch, Route, untilClosed, type Request } from '#service';
import { Agent, AgentBodies } from '../access/index.js';
import { Agents } from '../agents/index.js';
import { Defaults, MAX_MESSAGE_BYTES } from './defaults.js';
import { Repeats } from './repeats.js';

const JsonRpc = z.looseObject({ jsonrpc: z.literal('2.0') });

@Controller()
export class McpController {
  private readonly repeats = new Repeats();

  constructor(
    private readonly agents: Agents,
    private readonly bodies: AgentBodies,
    private readonly addresses: Addresses,
    private readonly problems: Problems,
  ) {}

  @Route({
    method: 'POST',
    path: 'mcp',
    role: 'agent',
    summary: "The agent's tools, over MCP's streamable HTTP",
    query: Defaults,
    body: JsonRpc,
    answers: [[200, JsonRpc], [202]],
  })
  async post(@Agent() agent: string, @Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const defaults = queryOf(request, Defaults);
    const response = await this.bodies.use(agent, request, MAX_MESSAGE_BYTES, async (message) => {
      refuseMcpBatch(message);
      // The SDK is slow to load, and many services never get a call here.
      const { answer } = await import('./http.js');
      return answer(
        { url: `${this.addresses.publicUrl}/mcp`, headers: request.headers, message },
        {
          agent,
          requests: this.agents.for(agent),
          repeats: this.repeats,
          defaults,
          leaving: untilClosed(reply),
        },
        (error) => this.problems.of(error),
      );
    });
    const body = response.body ? await response.text() : undefined;
    await reply.status(response.status).headers(Object.fromEntries(response.headers)).send(body);
  }

  @Route({
    method: 'GET',
    path: 'mcp',
    role: 'agent',
    summary: 'MCP: there is no event stream',
    answers: [[405]],
  })
  stream(@Res() reply: FastifyReply): void {
    refuseMethod(reply);
  }

  @Route({
    method: 'DELETE',
    path: 'mcp',
    role: 'agent',
    summary: 'MCP: there is no session to end',
    answers: [[405]],
  })
  endSession(@Res() reply: FastifyReply): void {
    refuseMethod(reply);
  }
}

/** Clients try GET at each start, and take 405 as the normal answer, so it is not counted as a refusal. */
const refuseMethod = (reply: FastifyReply): void => void reply.status(405).header('allow', 'POST').send();
