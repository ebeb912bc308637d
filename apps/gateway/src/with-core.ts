import { existsSync } from 'node:fs';
import { isPostgresUrl } from '#sql';
import { Core } from './core/core.js';
import { Calls } from './mcp/store/calls.js';
import { openMcpDatabase } from './mcp/store/database.js';
import type { GatewayOptions } from './settings.js';
import { Unsettled } from './unsettled.js';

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
export async function withUnsettled<T>(
  options: GatewayOptions,
  work: (unsettled: Unsettled) => Promise<T>,
): Promise<T> {
  const core = new Core(options);
  const { store, file, mcp, audience } = core.config;
  // A new store would be empty, and so would say that no outcome is unknown.
  if (!isPostgresUrl(store) && !existsSync(store))
    throw file.fault(['store'], 'there is no such file: run this where the gateway runs, with its config');
  try {
    await core.open({ judgesCalls: false });
    const db = mcp && (await core.openStore(openMcpDatabase));
    core.onClose(() => db?.destroy());
    return await work(new Unsettled(core.receiver, db && new Calls(db, audience)));
  } finally {
    await core.close();
  }
}
