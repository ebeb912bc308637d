import { Core } from './core/core.js';
import type { GatewayOptions } from './settings.js';

/** Opens the gateway with no server, for `--stdio` and the operator's commands, and closes it after `work`. */
export async function withCore<T>(options: GatewayOptions, work: (core: Core) => Promise<T>): Promise<T> {
  const core = new Core(options);
  try {
    await core.open();
    return await work(core);
  } finally {
    await core.close();
  }
}
