import { Command } from 'commander';
import { verifySignature } from '#ed25519';
import { actions } from '../../cli/src/commands/actions.js';
import { verify } from '../../cli/src/commands/verify.js';
import { runProgram } from '../../cli/src/run-program.js';

/** The build puts the package's version here, since the one file has no package.json beside it. */
declare const VERSION: string;

const program = new Command('hacp-verify')
  .description('Checks the bundles of an HACP Ledger offline. It needs nothing but Node.js.')
  .version(VERSION)
  .showHelpAfterError('(add --help for more)')
  .exitOverride();

for (const register of [verify, actions]) register(program, { verify: verifySignature });
await runProgram(program);
