import type { z } from 'zod';
import { ConfigFile } from '#config-file';
import { isPostgresUrl } from '#sql';
import { ConfigSchema } from './schema.js';

/** `store` is a Postgres URL or an absolute path. Any other path is as it was written: see `file.resolve`. */
export type Config = z.infer<typeof ConfigSchema> & { file: ConfigFile };

export function loadConfig(name: string, env: NodeJS.ProcessEnv): Config {
  const file = new ConfigFile(name, env, 'hacp-ledger gateway init writes a config');
  const config = file.parse(ConfigSchema);
  return { ...config, file, store: isPostgresUrl(config.store) ? config.store : file.resolve(config.store) };
}
