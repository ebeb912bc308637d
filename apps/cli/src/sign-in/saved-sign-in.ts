import { hash } from 'node:crypto';
import { mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { decodeUtf8, parseAs, parseJson, Refusal } from '#hacp';
import { Credentials } from '#sign-in-credentials';

/** Longer than a refresh may take, so a lock of this age was left by a command that was killed. */
const STALE_LOCK_MS = 30_000;

const SavedSignIn = z.object({
  url: z.string(),
  /** The one other service that is sent the token. */
  approvalsUrl: z.string().optional(),
  /** As they were at `login`. The ledger is not asked again, so it cannot redirect the refresh token. */
  provider: z.object({
    issuer: z.string(),
    audience: z.string(),
    clientId: z.string(),
    otherAudiences: z.array(z.string()),
  }),
  credentials: Credentials,
});
export type SavedSignIn = z.infer<typeof SavedSignIn>;

/** One spelling for each address, with its path, since two ledgers may share a host. */
export function addressOf(text: string): string {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol)) throw new Refusal('BAD_URL', `${text} is not an http(s) URL`);
  return url.origin + url.pathname.replace(/\/$/, '');
}

/** The file that holds the sign-in to one ledger. Only its owner can read it. */
export class SignInFile {
  readonly url: string;
  readonly path: string;

  constructor(url: string) {
    const { XDG_CONFIG_HOME: given = '' } = process.env;
    const home = isAbsolute(given) ? given : join(homedir(), '.config');
    this.url = addressOf(url);
    this.path = join(home, 'hacp-ledger', 'sign-ins', `${hash('sha256', this.url).slice(0, 32)}.json`);
  }

  async read(): Promise<SavedSignIn | undefined> {
    try {
      const saved = parseAs(SavedSignIn, parseJson(decodeUtf8(await readFile(this.path))), 'CANNOT_READ');
      if (saved.url !== this.url) throw new Error('it is for another ledger');
      return saved;
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
      throw new Refusal(
        'CANNOT_READ',
        `cannot use the sign-in in ${this.path}: ${message}. Run hacp-ledger login`,
      );
    }
  }

  /** Call it under the lock. The file is replaced whole or not at all. */
  async write(saved: SavedSignIn): Promise<void> {
    await rm(this.draft, { force: true });
    await writeFile(this.draft, `${JSON.stringify(saved)}\n`, { mode: 0o600, flag: 'wx', flush: true });
    await rename(this.draft, this.path);
  }

  async remove(): Promise<void> {
    for (const file of [this.draft, this.path]) await rm(file, { force: true });
  }

  /** It has one name, so that the tokens in a killed command's draft are found and deleted. */
  private get draft(): string {
    return `${this.path}.draft`;
  }

  /** A provider takes a refresh token that is used twice for a stolen one, so commands that run together take turns. */
  async locked<T>(work: () => Promise<T>): Promise<T> {
    const lock = `${this.path}.lock`;
    const unlock = () => rm(lock, { force: true });
    await mkdir(dirname(lock), { recursive: true, mode: 0o700 });
    while (!(await createdAnew(lock))) {
      const since = (await stat(lock).catch(() => undefined))?.mtimeMs;
      await (since !== undefined && Math.abs(Date.now() - since) > STALE_LOCK_MS ? unlock() : sleep(50));
    }
    return work().finally(unlock);
  }
}

const createdAnew = (file: string): Promise<boolean> =>
  writeFile(file, '', { mode: 0o600, flag: 'wx' }).then(
    () => true,
    (error: NodeJS.ErrnoException) => {
      if (error.code === 'EEXIST') return false;
      throw error;
    },
  );
