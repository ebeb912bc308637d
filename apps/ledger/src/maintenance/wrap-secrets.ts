import { existsSync } from 'node:fs';
import { Unavailable } from '#api';
import { isPostgresUrl } from '#sql';
import { openState, scrub, sqliteFile, type State, type StoreLocations } from '#storage';
import { badSetting, type Config } from '../config/config.js';
import {
  newDataKey,
  readDataKey,
  StateCipher,
  unwrap,
  unwrapDataKey,
  wrap,
  wrapDataKey,
  wrappingKeyOf,
} from '../config/kms/index.js';
import { removeFile, replaceFile } from '#secret-files';
import { secretDrafts, secretFiles } from '../config/secrets.js';
import { keyFileOf, signingKeysIn } from '../config/signing-keys.js';
import { convertState, scrubState } from './convert-state.js';
import { requireLog } from './stores.js';

export interface WrapOptions {
  /** Settings that name the Transit key to move away from. */
  from?: Config;
}

/** How a file or a state holds its secrets. */
export interface StoredSecret {
  where: string;
  /** The Transit key and its version, such as `transit/ledger v2`. Absent if the secrets are in clear. */
  wrappedUnder?: string;
}

/** A change for which Vault has done its part. */
interface Step extends StoredSecret {
  apply(): Promise<void> | void;
}

/**
 * Wraps the secrets of the data folder and the state under the newest version of the key in `LEDGER_KMS`, whether they
 * are in clear or wrapped already. After a failure or a crash, run it again.
 *
 * @example
 * await wrapSecrets(loadConfig(process.env));
 */
export async function wrapSecrets(config: Config, { from }: WrapOptions = {}): Promise<StoredSecret[]> {
  requireKms(config);
  return storeAs(config, from ? [config, from] : [config]);
}

/**
 * Stores the secrets in clear again, for a ledger that is to run without `LEDGER_KMS`.
 *
 * @example
 * await unwrapSecrets(loadConfig(process.env));
 */
export async function unwrapSecrets(config: Config): Promise<StoredSecret[]> {
  requireKms(config);
  return storeAs({ ...config, kms: undefined }, [config]);
}

/**
 * The keys of a key file, wrapped under `LEDGER_KMS`, as text for `LEDGER_SIGNING_KEY_FILE`.
 *
 * @example
 * writeFileSync('ledger.wrapped', await wrapKeyFile(config, readFileSync('ledger.pem')));
 */
export async function wrapKeyFile(
  config: Config,
  content: Uint8Array,
  { from }: WrapOptions = {},
): Promise<string> {
  requireKms(config);
  const read = (source: Config) => signingKeysIn(source, Buffer.from(content), 'the key file');
  return (await keyFileOf(config, await withFirst(from ? [config, from] : [config], read))).toString();
}

/** Vault is asked for everything before anything is written, so that its failure changes nothing. */
async function storeAs(target: Config, sources: Config[]): Promise<StoredSecret[]> {
  const files = await fileSteps(target, sources);
  if (files.length === 0) await requireLog(target);
  const opened: State[] = [];
  try {
    const steps: Step[] = [];
    for (const { where, at } of statesOf(target)) {
      const state = await openState(at);
      if (!state) continue;
      opened.push(state);
      steps.push({ where, ...(await stateStep(state, target, sources)) });
    }
    for (const draft of secretDrafts(target)) removeFile(draft);
    // The states come first, since only they can be refused. A crash between two steps leaves some secrets wrapped and
    // some not. No replica starts on that, and the next run finishes it.
    steps.push(...files);
    for (const step of steps) await step.apply();
    return steps.map(({ where, wrappedUnder }) => ({ where, wrappedUnder }));
  } finally {
    await Promise.allSettled(opened.map((state) => state.destroy()));
  }
}

/** A folder keeps its old state, secrets included, after `migrate-store` has moved the log to Postgres. */
function statesOf(config: Config): { where: string; at: StoreLocations }[] {
  const inFolder = { where: sqliteFile(config, 'state'), at: { dataDir: config.dataDir } };
  const onPostgres = isPostgresUrl(config.databaseUrl ?? config.eventStoreUrl);
  return [
    ...(onPostgres ? [{ where: 'the state on Postgres', at: config }] : []),
    ...(existsSync(inFolder.where) ? [inFolder] : []),
  ];
}

async function fileSteps(target: Config, sources: Config[]): Promise<Step[]> {
  const steps: Step[] = [];
  for (const { file, purpose, content } of secretFiles(target)) {
    const secret = await withFirst(sources, (source) => unwrap(source, purpose, content, file));
    const stored = await wrap(target, purpose, secret);
    steps.push({ where: file, wrappedUnder: wrappingKeyOf(stored), apply: () => replaceFile(file, stored) });
  }
  return steps;
}

async function stateStep(state: State, target: Config, sources: Config[]): Promise<Omit<Step, 'where'>> {
  const row = await readDataKey(state);
  const dataKey = row
    ? await withFirst(sources, (source) => unwrapDataKey(source, row.wrapped))
    : newDataKey();
  const [inClear, wrapping] = [new StateCipher(), new StateCipher(dataKey)];
  if (!target.kms) {
    return {
      async apply() {
        if (!row) return;
        await convertState(state, { from: wrapping, to: inClear });
        await scrubState(state);
      },
    };
  }

  const wrapped = await wrapDataKey(target, dataKey);
  return {
    wrappedUnder: wrappingKeyOf(wrapped),
    async apply() {
      // The data key itself stays, so replicas that are running are not disturbed by a new wrapping of it.
      if (row)
        await state.updateTable('data_key').set({ wrapped }).where('wrapped', '=', row.wrapped).execute();
      else await convertState(state, { from: inClear, to: wrapping, dataKey: wrapped });
      // Even after a new wrapping, SQLite's write-ahead log holds the old one.
      await (row?.scrubbed ? scrub(state) : scrubState(state));
    },
  };
}

/** A move that was cut short has left some secrets under the new key and some under the old. */
async function withFirst<T>(sources: Config[], open: (source: Config) => Promise<T>): Promise<T> {
  const failures: Unavailable[] = [];
  for (const source of sources) {
    try {
      return await open(source);
    } catch (error) {
      if (!(error instanceof Unavailable) || error.code !== 'KMS_UNAVAILABLE') throw error;
      failures.push(error);
    }
  }
  throw new Unavailable('KMS_UNAVAILABLE', failures.map(({ message }) => message).join('; with --from, '));
}

function requireKms({ kms }: Config): void {
  if (!kms) throw badSetting('kms', 'not set: name the Transit key, as vault://HOST/KEY');
}
