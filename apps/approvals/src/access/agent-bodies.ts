import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { parseJson } from '#hacp';
import { CallerLimit, readBody } from '#service';

/** Parsed JSON can take twenty times its size, and an MCP call keeps its message for as long as it waits. */
const BYTES_PER_AGENT = 8 * 1024 * 1024;

/** Bounds the bodies of one agent's calls that are under way. */
@Injectable()
export class AgentBodies {
  private readonly bytes = new CallerLimit(BYTES_PER_AGENT, 'large calls');

  /** Runs `work` on the call's JSON. A body of no stated length counts as `maxBytes` until it has been read. */
  async use<T>(
    agent: string,
    request: FastifyRequest,
    maxBytes: number,
    work: (json: unknown) => Promise<T>,
  ): Promise<T> {
    const stated = Math.min(Number(request.headers['content-length'] ?? maxBytes), maxBytes);
    const body = await this.bytes.hold(agent, () => readBody(request, maxBytes), stated);
    return this.bytes.hold(agent, () => work(parseJson(body)), body.length);
  }
}
