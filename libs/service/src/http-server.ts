import type { Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { createSecureContext } from 'node:tls';
import type { DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { FastifyAdapter, NestFastifyApplication } from '@nestjs/platform-fastify';
import type { Logger } from 'pino';
import { createAdapter, type Front, type TlsFiles } from './adapter.js';
import type { Problems } from './problem.js';

const SHUTDOWN_GRACE_MS = 10_000;

interface Address {
  host: string;
  port: number;
  /** PEM text. */
  tlsCert?: string;
  tlsKey?: string;
}

interface Reporting {
  logger: Logger;
  problems: Problems;
  /** The service's error for a setting that cannot be used. */
  badSetting: (setting: keyof Address, why: string) => Error;
}

/** A Nest application on a port. A bad certificate is refused on construction, before a service opens its stores. */
export class HttpServer {
  /** For a proxy, whose requests must pass untouched. Set it before listening. */
  front?: Front;
  private readonly adapter: FastifyAdapter;
  private app?: NestFastifyApplication;

  constructor(
    private readonly address: Address,
    private readonly reporting: Reporting,
  ) {
    this.adapter = createAdapter(
      this.tls(),
      reporting.logger,
      reporting.problems,
      (request, response) => this.front?.(request, response) ?? false,
    );
  }

  get nodeServer(): Server {
    return this.adapter.getHttpServer<Server>();
  }

  /** Gives the URL that it listens on. */
  async listen(module: DynamicModule): Promise<string> {
    const { host, port, tlsCert } = this.address;
    const { badSetting } = this.reporting;
    const app = (this.app = await NestFactory.create<NestFastifyApplication>(module, this.adapter, {
      logger: false,
      bodyParser: false,
      abortOnError: false,
    }));
    await app.init();
    await app.listen({ host, port, backlog: 4096 }).catch(({ code, message }: NodeJS.ErrnoException) => {
      throw code === 'EADDRINUSE' || code === 'EACCES'
        ? badSetting('port', `cannot listen on ${port} (${code})`)
        : badSetting('host', `cannot listen on ${host} (${code ?? message})`);
    });
    const bound = app.getHttpServer().address() as AddressInfo;
    return `${tlsCert ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${bound.port}`;
  }

  /** Finishes the requests under way, and cuts off those that take too long. */
  async close(): Promise<void> {
    const server = this.nodeServer;
    const sweep = setInterval(() => server.closeIdleConnections(), 50);
    const cutOff = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
    await this.app?.close();
    this.reporting.problems.noteServerClosed();
    clearInterval(sweep);
    clearTimeout(cutOff);
  }

  private tls(): TlsFiles | undefined {
    const { tlsCert: cert, tlsKey: key } = this.address;
    if (!cert) return undefined;
    try {
      createSecureContext({ cert, key });
      return { cert, key };
    } catch (error) {
      const why = `not a PEM certificate that matches the key (${(error as Error).message})`;
      throw this.reporting.badSetting('tlsCert', why);
    }
  }
}
