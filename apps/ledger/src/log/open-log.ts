import { randomBytes } from 'node:crypto';
import type { LedgerRecord } from '#rules';
import type { KeyPair } from '#key-pair';
import type { EventStore, Stores } from '#storage';
import { verifierKey } from '#tlog';
import { badSetting, type Config } from '../config/config.js';
import { loadSigningKey } from '../config/secrets.js';
import { Batch } from './batch.js';
import { Clock } from './clock.js';
import { decodeEvent } from './event.js';
import { Log, rolledBack, type Identity } from './log.js';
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

  const keys = loadSigningKey(config, size > 0);
  if (size === 0) {
    const origin = config.origin ?? originUnder('hacp-ledger.local');
    const freshnessWindowSeconds = config.freshnessSeconds ?? DEFAULT_FRESHNESS_SECONDS;
    const record = { origin, verifierKey: verifierKey(origin, keys.publicKey).text, freshnessWindowSeconds };
    // A conflict means that another replica began the log first. Its entry is checked like any other.
    await stores.events.append(0, firstBatch(record, clock.now()));
  }

  const record = await readLedgerRecord(stores.events);
  const log = new Log(stores, identityOf(record, config, keys), clock);
  await (await log.open(onProgress)).events([0]);
  return log;
}

/** Refuses a key or settings other than those that the log began with. */
export function identityOf(record: LedgerRecord, config: Config, { publicKey, sign }: KeyPair): Identity {
  const key = verifierKey(record.origin, publicKey);
  const fixed = (what: string | number) => `this log began with ${what}, which cannot change`;
  if ((config.origin ?? record.origin) !== record.origin) throw badSetting('origin', fixed(record.origin));
  if (key.text !== record.verifierKey)
    throw badSetting('signingKeyFile', fixed(`the key ${record.verifierKey}`));
  if ((config.freshnessSeconds ?? record.freshnessWindowSeconds) !== record.freshnessWindowSeconds) {
    throw badSetting('freshnessSeconds', fixed(record.freshnessWindowSeconds));
  }

  return { record, signer: { key, sign } };
}

/** A name that no other log has. */
export const originUnder = (parent: string): string => `${parent}/${randomBytes(6).toString('hex')}`;

/** Entry 0, which is a batch of its own. */
export function firstBatch(record: LedgerRecord, now: number): Uint8Array[] {
  const batch = new Batch(new Trees(), new Date(now).toISOString());
  batch.add(submissionOf({ kind: 'ledger', record }, 'ledger'));
  return batch.events();
}

export async function readLedgerRecord(events: EventStore): Promise<LedgerRecord> {
  const [first = new Uint8Array()] = await events.read([0]);
  const { entry } = decodeEvent(first, 0);
  if (entry.kind !== 'ledger') throw corrupt(0, 'is not a ledger entry');
  return entry.record;
}
