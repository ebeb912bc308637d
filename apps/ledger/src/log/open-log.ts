import { randomBytes } from 'node:crypto';
import type { LedgerRecord } from '#rules';
import type { Stores } from '#storage';
import { verifierKey } from '#tlog';
import { badSetting, type Config } from '../config/config.js';
import { loadSigningKey } from '../config/secrets.js';
import { Batch } from './batch.js';
import { Clock } from './clock.js';
import { decodeEvent } from './event.js';
import { Log, rolledBack } from './log.js';
import { SignedHistory } from './signed-history.js';
import { submissionOf } from './submission.js';
import { Trees } from './trees.js';
import { corrupt } from './unavailable.js';

const DEFAULT_FRESHNESS_SECONDS = 30;

export interface OpenOptions {
  clock?: Clock;
  onProgress?: (done: number, total: number) => void;
}

/** Begins the log if it is empty, checks that the key and settings are the ones it began with, and catches up. */
export async function openLog(
  stores: Stores,
  config: Config,
  { clock = new Clock(), onProgress }: OpenOptions = {},
): Promise<Log> {
  const signed = await new SignedHistory(stores.state).last();
  const { size } = await stores.events.head();
  if (size < signed.size) throw rolledBack(size, signed.size);

  const { publicKey, sign } = loadSigningKey(config, size > 0);
  if (size === 0) {
    const origin = config.origin ?? `hacp-ledger.local/${randomBytes(6).toString('hex')}`;
    const freshnessWindowSeconds = config.freshnessSeconds ?? DEFAULT_FRESHNESS_SECONDS;
    const record = { origin, verifierKey: verifierKey(origin, publicKey).text, freshnessWindowSeconds };
    const batch = new Batch(new Trees(), new Date(clock.now()).toISOString());
    batch.add(submissionOf({ kind: 'ledger', record }, 'ledger'));
    // A conflict means that another replica began the log first. Its entry is checked like any other.
    await stores.events.append(0, batch.events());
  }

  const record = await readLedgerRecord(stores);
  const key = verifierKey(record.origin, publicKey);
  const fixed = (what: string | number) => `this log began with ${what}, which cannot change`;
  if ((config.origin ?? record.origin) !== record.origin) throw badSetting('origin', fixed(record.origin));
  if (key.text !== record.verifierKey)
    throw badSetting('signingKeyFile', fixed(`the key ${record.verifierKey}`));
  if ((config.freshnessSeconds ?? record.freshnessWindowSeconds) !== record.freshnessWindowSeconds) {
    throw badSetting('freshnessSeconds', fixed(record.freshnessWindowSeconds));
  }

  const log = new Log(stores, { record, signer: { key, sign } }, clock);
  await (await log.open(onProgress)).events([0]);
  return log;
}

async function readLedgerRecord({ events }: Stores): Promise<LedgerRecord> {
  const [first = new Uint8Array()] = await events.read([0]);
  const { entry } = decodeEvent(first, 0);
  if (entry.kind !== 'ledger') throw corrupt(0, 'is not a ledger entry');
  return entry.record;
}
