import { statSync } from 'node:fs';
import type { Command } from 'commander';
import type { Restored } from '#ledger';
import { isKeyName } from '#tlog';
import { counted } from '#plural';
import { readCheckpoint } from '../checkpoint-file.js';
import { collect } from '../connect.js';
import { EXIT, JSON_OPTION, print, wrongCall, type OutputOptions } from '../output.js';
import { counting } from '../progress.js';
import { DATA_OPTION, loadServer } from './serve.js';

interface Options extends OutputOptions {
  data?: string;
  checkpoint?: string[];
  newOrigin?: string;
}

export function restore(program: Command): void {
  program
    .command('restore')
    .summary('bring a ledger back from a backup, without forking it')
    .description(
      'Fill the empty stores that the LEDGER_* settings name from a backup. The log keeps its origin only if the backup reaches every checkpoint given and those that LEDGER_WITNESSES hold. Otherwise it goes on as a successor log, under a new origin. Stop the old ledger for good first.',
    )
    .argument('<folder>', "a backup, or a copy of a stopped ledger's data folder")
    .option(...DATA_OPTION)
    .option(
      '--checkpoint <path>',
      "a newest checkpoint: a signed note, a monitor's state, a write's answer, a bundle, or what is left of the old data folder (repeatable)",
      collect,
    )
    .option('--new-origin <name>', 'start a successor log under this name, whatever the checkpoints say')
    .option(...JSON_OPTION)
    .addHelpText(
      'after',
      '\nExit codes: 0 restored as asked; 3 the backup was behind, and a successor log was started.',
    )
    .action(async (folder: string, { data, checkpoint: paths = [], newOrigin, ...options }: Options) => {
      if (newOrigin !== undefined && !isKeyName(newOrigin))
        throw wrongCall('--new-origin takes a name with no space or +');
      const { server, config } = await loadServer({ data });
      const checkpoints: { holder: string; note: string }[] = [];
      for (const holder of paths) {
        const isFolder = statSync(holder, { throwIfNoEntry: false })?.isDirectory();
        const note = await (isFolder ? server.lastCheckpointIn(holder) : readCheckpoint(holder));
        if (note === undefined) throw wrongCall(`${holder} holds no checkpoint`);
        checkpoints.push({ holder, note });
      }
      const restored = await counting('Restoring', (onProgress) =>
        server.restore(config, folder, { checkpoints, newOrigin, onProgress }),
      );
      const {
        checkpoint: { key, size, note },
        sightings,
        predecessor,
      } = restored;
      print(
        options,
        { origin: key.name, verifierKey: key.text, size, checkpoint: note, sightings, predecessor },
        ...linesOf(restored),
      );
      if (sightings.some(({ reached }) => !reached)) process.exitCode = EXIT.notClear;
    });
}

function linesOf({ checkpoint: { key, size }, sightings, predecessor }: Restored): string[] {
  const entries = counted(size, 'entry', 'entries');
  const seen = sightings.map(
    ({ holder, size, reached }) =>
      `  ${holder} is at size ${size}, which the backup ${reached ? 'contains' : 'DOES NOT contain'}`,
  );
  const tokens =
    'Tokens and webhooks are as they were in the backup: delete again any that were deleted since.';
  if (!predecessor) return [`RESTORED: ${entries}, under the same origin, ${key.name}`, ...seen, tokens];
  return [
    `SUCCESSOR: ${entries}, under the new origin ${key.name}`,
    ...seen,
    `  verifier key  ${key.text}`,
    'Revocations, key changes and erasures made after the backup are NOT in it. Make them again, and only then give receivers the new verifier key.',
    "If the ledger's key was rotated after the backup, see that this is not the old key. If it is, rotate it first.",
    tokens,
    'Webhooks are disabled until you run hacp-ledger webhooks enable.',
  ];
}
