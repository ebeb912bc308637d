import { randomBytes } from 'node:crypto';
import { run } from '#sql';
import type { State, StateTables } from '#storage';
import { badSetting, type Config } from '../config.js';
import { damaged, isWrapped, needsKms, unwrap, wrap } from './envelope.js';
import { StateCipher } from './state-cipher.js';

const WHERE = "the state's data key";

export const SECRET_TABLES = ['coop_sessions', 'webhooks', 'pseudonym_key'];

/** No replica has ever served from such a state, so it holds nothing in clear. */
const IS_NEW = ['checkpoints', ...SECRET_TABLES]
  .map((table) => `not exists (select 1 from ${table})`)
  .join(' and ');

export const readDataKey = (state: State): Promise<StateTables['data_key'] | undefined> =>
  state.selectFrom('data_key').selectAll().executeTakeFirst();

export const newDataKey = (): Buffer => randomBytes(32);

export const wrapDataKey = async (config: Config, dataKey: Buffer): Promise<string> =>
  (await wrap(config, 'data key', dataKey)).toString();

export async function unwrapDataKey(config: Config, wrapped: string): Promise<Buffer> {
  const dataKey = await unwrap(config, 'data key', Buffer.from(`${wrapped.trim()}\n`), WHERE);
  if (!isWrapped(wrapped) || dataKey.length !== 32) throw damaged(WHERE);
  return dataKey;
}

/** Unwraps the state's data key, and gives a new state one. It refuses a state that is not stored as `LEDGER_KMS` says. */
export async function openStateCipher(state: State, config: Config, cure?: string): Promise<StateCipher> {
  let row = await readDataKey(state);
  if (!config.kms) {
    if (row) throw needsKms(WHERE, row.wrapped);
    return new StateCipher();
  }
  if (!row) {
    // Of replicas that start together the first wins, and all read its key.
    const text = `insert into data_key select 1, $1, 1 where ${IS_NEW} on conflict do nothing`;
    await run(state, text, await wrapDataKey(config, newDataKey()));
    row = await readDataKey(state);
  }
  if (!row?.scrubbed) throw inClear('the state', cure);
  return new StateCipher(await unwrapDataKey(config, row.wrapped));
}

export const inClear = (where: string, cure = 'hacp-ledger secrets wrap'): Error =>
  badSetting('kms', `${where} still holds a secret in clear: run ${cure}`);
