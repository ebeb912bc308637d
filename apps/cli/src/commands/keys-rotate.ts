import { chmodSync, existsSync } from 'node:fs';
import type { Command } from 'commander';
import { isOutage, quote } from '#hacp';
import { MAX_OVERLAP_SECONDS } from '#rules';
import { createFile } from '#secret-files';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { secondsIn } from '../duration.js';
import {
  loadIdentity,
  publicPartOf,
  qualified,
  withKeyFile,
  type Identity,
  type KeyFileOptions,
} from '../key-file.js';
import { explainMissingRoute } from '../older-ledger.js';
import { print, warn, wrongCall } from '../output.js';
import { newKeyFiles } from './keygen.js';

interface Options extends ConnectOptions, KeyFileOptions {
  out: string;
  newKeyId?: string;
  overlap: string;
}

export function keysRotate(group: Command): void {
  withKeyFile(clientCommand(group, 'rotate'))
    .summary('replace your own key, with no admin')
    .description(
      'Make a new key with the same powers as the one in --key-file, which signs for it and is retired after the overlap. The chains that the old key signed stay good. If it is interrupted, run it again unchanged. It needs the role writer or agent.',
    )
    .requiredOption('--out <name>', "the name of the new key's files, without their ending")
    .option('--new-key-id <name>', "the new key's id (default: CONTROLLER#DATE-RANDOM)")
    .option('--overlap <duration>', 'for how long the old key still signs, from 0 to 30d', '24h')
    .action(async (options: Options) => {
      const overlapSeconds = secondsIn(options.overlap, '--overlap', MAX_OVERLAP_SECONDS);
      const current = await loadIdentity(options);
      const ledger = await connect(options);
      const [privateFile, publicFile] = [`${options.out}.key.json`, `${options.out}.pub.json`];
      const next = await successorIn(privateFile, current, options);
      if (!existsSync(publicFile))
        writeWhole(publicFile, `${JSON.stringify(publicPartOf(next), null, 2)}\n`, 0o644);

      const logged = await ledger
        .rotatePartyKey(current, next, { overlapSeconds })
        .catch((error: unknown) => {
          if (isOutage(error))
            warn(
              `hacp-ledger: the rotation may be logged. Keep ${privateFile}, and run the same command again`,
            );
          return explainMissingRoute('keys rotate')(error);
        });
      print(
        options,
        { ...logged, privateFile, publicFile },
        `Registered ${next.verificationMethod} (entry ${logged.index}): sign with ${privateFile} from now on`,
        `${current.verificationMethod} retires at ${logged.retiredAt}`,
      );
    });
}

/** The new key is on disk before the ledger hears of it. If an earlier run left one, that may be registered, so it is used. */
async function successorIn(file: string, current: Identity, { out, newKeyId }: Options): Promise<Identity> {
  const { controller } = current;
  const id = newKeyId === undefined ? undefined : qualified(newKeyId, controller);
  if (existsSync(file)) warn(`hacp-ledger: using the key that is already in ${file}`);
  else if (existsSync(`${out}.pub.json`))
    throw wrongCall(`${out}.pub.json exists, and a key is never overwritten: give another --out`);
  else writeWhole(file, newKeyFiles(controller, out, id ?? datedId(controller)).files[file] as string);

  const next = await loadIdentity({ keyFile: file });
  if (next.publicKeyJwk.x === current.publicKeyJwk.x)
    throw wrongCall(`${file} holds the current key, and a key is never overwritten: give another --out`);
  if (next.controller !== controller || (id !== undefined && next.verificationMethod !== id))
    throw wrongCall(
      `${file} holds ${quote(next.verificationMethod)}, and a key is never overwritten: give another --out`,
    );
  return next;
}

const datedId = (controller: string): string =>
  `${controller}#${new Date().toISOString().slice(0, 10)}-${crypto.randomUUID().slice(0, 8)}`;

function writeWhole(file: string, text: string, mode = 0o600): void {
  try {
    createFile(file, text);
    chmodSync(file, mode);
  } catch (error) {
    throw wrongCall(`cannot write ${file} (${(error as NodeJS.ErrnoException).code}). Nothing was sent`);
  }
}
