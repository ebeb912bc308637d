import { loadConfig, startLedger } from '#ledger';
import { Stores } from '#storage';
import { ADMIN, handleOf } from './ledger.js';
import { atEnd } from './processes.js';

/** Runs a ledger in the test's own process, so that the test can watch its stores and make them fail. */
export async function start(place, { wrap = (stores) => stores, ...options } = {}) {
  const config = loadConfig({
    ...place,
    LEDGER_ADMIN_TOKEN: ADMIN,
    LEDGER_PORT: '0',
    LEDGER_WORKERS: '1',
    LEDGER_LOG_LEVEL: 'silent',
  });
  const stores = wrap(await Stores.open(config));
  const server = await startLedger(config, { stores, ...options });
  let closed;
  const close = () => (closed ??= server.close());
  atEnd(close);
  return { config, stores, close, ...handleOf(server) };
}
