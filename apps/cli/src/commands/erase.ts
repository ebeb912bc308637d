import type { Command } from 'commander';
import { ErasureRequest, type ErasureReport } from '#client';
import { parseAs } from '#hacp';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { describeErasure, isPartial } from '../erasure-text.js';
import { Left, Terminal } from '../inbox/terminal.js';
import { EXIT, print, say, warn, wrongCall } from '../output.js';

type Options = ConnectOptions & ErasureRequest & { yes?: boolean };

export function erase(program: Command): void {
  clientCommand(program, 'erase')
    .description('erase Decisions that have ended, with everything under them, for good')
    .option('--decision <id>', 'one Decision')
    .option('--principal <identity>', 'every Decision with this principal. An organization does not count')
    .option(
      '--before <time>',
      "every chain that ended, and was last added to, before this time by the ledger's clock",
    )
    .requiredOption('--reason <text>', 'why. It is logged for good, so name no person')
    .option('--dry-run', 'only show what would go, and what would stay')
    .option('--yes', 'do not ask')
    .option('--plan <digest>', 'erase only if exactly what that dry run showed would go')
    .addHelpText('after', '\nExit codes: 0 done, 1 refused, 3 some of what was asked for stays.')
    .action(async (options: Options) => {
      const { decision, principal, before, reason, plan, dryRun, yes } = options;
      const request = parseAs(ErasureRequest, { decision, principal, before, reason, plan }, 'WRONG_CALL');
      const terminal = dryRun || yes ? undefined : Terminal.open(process.stderr);
      if (!dryRun && !yes && !terminal)
        throw wrongCall(
          'nothing was erased: there is no terminal to ask at. Check with --dry-run, then add --yes',
        );

      const { erasures } = await connect(options);
      if (dryRun) return show(options, await erasures.plan(request));
      if (terminal) {
        const planned = await erasures.plan(request);
        request.plan = planned.plan;
        const isEmpty = planned.entries + planned.sessions.length === 0;
        if (!isEmpty && !(await confirms(terminal, planned))) {
          process.exitCode = EXIT.failed;
          return warn('Nothing was erased.');
        }
      }
      show(options, await erasures.erase(request));
    });
}

function show(options: Options, report: ErasureReport): void {
  if (options.json) print(options, report);
  else for (const line of describeErasure(report)) say(line);
  if (isPartial(report, options)) process.exitCode = EXIT.notClear;
}

async function confirms(terminal: Terminal, planned: ErasureReport): Promise<boolean> {
  for (const line of describeErasure(planned)) warn(line);
  try {
    return (await terminal.ask('This cannot be undone. Type erase to go on: ')).trim() === 'erase';
  } catch (error) {
    if (error instanceof Left) return false;
    throw error;
  }
}
