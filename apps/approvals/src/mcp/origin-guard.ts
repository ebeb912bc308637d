import { isIP } from 'node:net';
import { Inject, Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Refusal } from '#hacp';
import { Problems } from '#service';
import { Addresses } from '../addresses.js';
import { SETTINGS, type Settings } from '../settings.js';

const LOOPBACK = /^(?:localhost|127\.[\d.]+|::1)$/;

/** Keeps other sites' pages from `/mcp`. It is a hook, since MCP demands a 403 for them whatever their token. */
@Injectable()
export class OriginGuard implements OnModuleInit {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly addresses: Addresses,
    private readonly adapterHost: HttpAdapterHost,
    private readonly problems: Problems,
  ) {}

  onModuleInit(): void {
    this.adapterHost.httpAdapter
      .getInstance<FastifyInstance>()
      .addHook('onRequest', (request, reply, done) => {
        const why = request.routeOptions.url === '/mcp' ? this.objectionTo(request) : undefined;
        if (why) this.problems.send(new Refusal('FORBIDDEN', why), reply);
        else done();
      });
  }

  private objectionTo({ headers: { origin, host = '' } }: FastifyRequest): string | undefined {
    if (origin !== undefined && !this.addresses.isOwn(origin))
      return 'Origin: a page of another site may not call /mcp';
    // A service on a network has names that it cannot know. A browser's POST always has an Origin, which guards it too.
    if (!LOOPBACK.test(this.settings.host)) return undefined;
    // DNS rebinding points the attacker's own name at this machine, so it cannot use an address or one of our names.
    const name = host.toLowerCase().replace(/:\d+$/, '');
    const isOwn = ['localhost', new URL(this.addresses.publicUrl).hostname].includes(name);
    return isOwn || isIP(name.replace(/^\[(.*)\]$/, '$1'))
      ? undefined
      : 'Host: expected localhost, or the host of --public-url';
  }
}
