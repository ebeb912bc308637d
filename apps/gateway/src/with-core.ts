import { existsSync } from 'node:fs';
import type { Receiver } from '#receiver';
import { isPostgresUrl } from '#sql';
import { Core } from './core/core.js';
import type { GatewayOptions } from './settings.js';

/** Opens the gateway with no server, for `--stdio`, and closes it after `work`. */
export async function withCore<T>(options: GatewayOptions, work: (core: Core) => Promise<T>): Promise<T> {
  const core = new Core(options);
  try {
    await core.open();
    return await work(core);
  } finally {
    await core.close();
  }
}

/** The same for the operator's commands, on a store that the gateway has used. */
export async function withReceiver<T>(
  options: GatewayOptions,
  work: (receiver: Receiver) => Promise<T>,
): Promise<T> {
  const core = new Core(options);
  const { store, file } = core.config;
  // A new store would be empty, and so would say that no outcome is unknown.
  if (!isPostgresUrl(store) && !existsSync(store))
    throw file.fault(['store'], 'there is no such file: run this where the gateway runs, with its config');
  try {
    await core.open({ judgesCalls: false });
    return await work(core.receiver);
  } finally {
    await core.close();
  }
}
