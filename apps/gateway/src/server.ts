import 'reflect-metadata';
import { HttpServer, serveMetrics } from '#service';
import { AppModule } from './app.module.js';
import { Core } from './core/core.js';
import { mountRoutes } from './http/front.js';
import { badSetting, type GatewayOptions } from './settings.js';

export interface RunningGateway {
  /** Where it listens. */
  url: string;
  audience: string;
  mode: 'enforce' | 'observe';
  /** Finishes the calls under way, then closes everything. */
  close(): Promise<void>;
}

/**
 * Starts the gateway on a port.
 *
 * @example
 * const gateway = await startGateway({ config: 'gateway.yaml', url: ledger.url, token, port: 0 });
 * await gateway.close();
 */
export async function startGateway(options: GatewayOptions): Promise<RunningGateway> {
  const core = new Core(options);
  const { settings, config, logger, problems } = core;
  const server = new HttpServer(settings, { logger, problems, badSetting });
  let closeFront: (() => void) | undefined;
  const close = () => {
    closeFront?.();
    return server.close().finally(() => core.close());
  };
  try {
    await core.open();
    closeFront = mountRoutes(core, server);
    const url = await server.listen(AppModule.around(core));
    core.addresses.resolve(url, settings.publicUrl);
    core.onClose(await serveMetrics(core.collectors, settings, badSetting));
    const { audience, mode } = config;
    logger.info({ url, audience, mode }, 'listening');
    let closed: Promise<void> | undefined;
    return { url, audience, mode, close: () => (closed ??= close().then(() => logger.info('stopped'))) };
  } catch (error) {
    await close();
    throw error;
  }
}
