import { Inject, Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { Addresses, guardMcpOrigin, Problems } from '#service';
import { SETTINGS, type Settings } from '../settings.js';

@Injectable()
export class OriginGuard implements OnModuleInit {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly addresses: Addresses,
    private readonly adapterHost: HttpAdapterHost,
    private readonly problems: Problems,
  ) {}

  onModuleInit(): void {
    const { settings, addresses, adapterHost, problems } = this;
    const server = adapterHost.httpAdapter.getInstance<FastifyInstance>();
    guardMcpOrigin(server, problems, { host: settings.host, addresses });
  }
}
