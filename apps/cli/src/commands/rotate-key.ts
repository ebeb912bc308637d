import { Option, type Command } from 'commander';
import type { Config, Rotated } from '#ledger';
import { counted } from '#plural';
import { readBytes } from '../input.js';
import { JSON_OPTION, print, warn, wrongCall, type OutputOptions } from '../output.js';
import { counting } from '../progress.js';
import { DATA_OPTION, loadServer } from './serve.js';

interface Options extends OutputOptions {
  data?: string;
  newKey?: string;
  finish?: boolean;
}

export function rotateKey(program: Command): void {
  program
    .command('rotate-key')
    .summary("change the ledger's signing key, while it runs")
    .description(
      "Change the ledger's signing key in two steps, with no restart. After --new-key both keys sign, and after --finish the new one alone. Run it with the ledger's own LEDGER_* settings.",
    )
    .option(
      '--new-key <file>',
      'hand the log over to this private key, from keygen --ledger. If it is encrypted, set LEDGER_SIGNING_KEY_PASSPHRASE',
    )
    .addOption(new Option('--finish', 'end the old key').conflicts('newKey'))
    .option(...DATA_OPTION)
    .option(...JSON_OPTION)
    .addHelpText('after', '\nThe steps, also for a stolen key, are in docs/key-rotation.md.')
    .action(async ({ data, newKey, finish, ...options }: Options) => {
      if (newKey === undefined && !finish)
        throw wrongCall('give --new-key FILE to begin, or --finish to end');
      const { server, config } = await loadServer({ data });
      const key =
        newKey === undefined ? undefined : await server.signingKeyIn(config, await readBytes(newKey), newKey);
      const rotated = await counting('Catching up', (onProgress) =>
        key
          ? server.rotateKey(config, key, { onProgress })
          : server.finishKeyRotation(config, { onProgress }),
      );
      for (const name of rotated.silent)
        warn(`hacp-ledger: ${name} did not answer, and is taken to have stopped`);
      print(options, rotated, ...(key ? handoverLines(rotated, config) : endLines(rotated, config)));
    });
}

function handoverLines({ from, to, index, created, replicas }: Rotated, { witnesses }: Config): string[] {
  return [
    created
      ? `HANDED OVER at entry ${index}, with ${counted(replicas.length, 'replica')} running: both keys now sign`
      : `The handover is in the log already, at entry ${index}: both keys sign`,
    `  old key  ${from}`,
    `  new key  ${to}`,
    `Give the new key to ${witnesses.length > 0 ? 'the witnesses, and to ' : ''}whoever cannot follow a rotation. Then run hacp-ledger rotate-key --finish.`,
  ];
}

function endLines({ to, index, oldKeyIn }: Rotated, { witnesses }: Config): string[] {
  return [
    `FINISHED at entry ${index}: the new key signs alone`,
    `  verifier key  ${to}`,
    witnesses.length > 0
      ? `${counted(witnesses.length, 'witness', 'witnesses')} accepted it.`
      : 'No witness was asked, since LEDGER_WITNESSES is not set here. If the ledger has any, they cosign only once they have this key.',
    oldKeyIn
      ? `Remove the old key from what ${oldKeyIn} gives, on every replica, and take a new backup.`
      : 'The old key is deleted from the data folder. Take a new backup.',
  ];
}
