import { Argument, Option, type Command } from 'commander';
import { DEFAULT_APPROVALS_PORT } from '#approvals';
import { cut, Refusal } from '#hacp';
import { LIMIT_NAMES } from '../inbox/limit-names.js';
import type * as Subcommands from '../inbox/subcommands.js';
import { withKeyFile } from '../key-file.js';
import { JSON_OPTION, table } from '../output.js';

export function inbox(program: Command): void {
  const parent = withKeyFile(program.command('inbox'))
    .summary("answer your agents' requests, and sign or revoke their authority")
    .description(
      'Answer what your agents ask, sign or change what they propose, and see or revoke what they hold. With no subcommand it is interactive.',
    )
    .addOption(
      new Option('--approvals <url>', "the approvals service's address")
        .env('LEDGER_APPROVALS_URL')
        .default(`http://localhost:${DEFAULT_APPROVALS_PORT}`),
    )
    .addOption(
      new Option(
        '--key <verifier-key>',
        "the ledger's key: with it, the service must prove what it has logged",
      ).env('LEDGER_VERIFIER_KEY'),
    )
    .option(...JSON_OPTION)
    .configureHelp({ showGlobalOptions: true })
    .action(run('interactive'));
  const subcommand = (
    name: Exclude<keyof typeof Subcommands, 'interactive'>,
    args: string,
    description: string,
  ) => parent.command(`${name} ${args}`.trim()).description(description).action(run(name));

  subcommand('list', '', 'list what waits for you');
  subcommand('show', '<id>', 'show a request, and the digest of its terms');
  subcommand(
    'approve',
    '<id>',
    'show a proposal or an action under review, ask, and sign; exits 0 only if it was approved',
  )
    .option('--yes', 'sign without asking')
    .option('--terms <digest>', 'refuse unless these are the terms, by the digest that show prints')
    .option(
      '--within <time>',
      'for a review: how long the action may take to start, such as 2h; 15m unless given',
    );
  subcommand('change', '<id>', 'change a limit of a proposal; it signs nothing')
    .addArgument(new Argument('<limit>').choices(Object.keys(LIMIT_NAMES)))
    .argument('<value...>')
    .addHelpText('after', `\nLimits:\n  ${table(Object.entries(LIMIT_NAMES)).join('\n  ')}`);
  subcommand(
    'reject',
    '<id>',
    'reject a proposal, refuse an action under review, or answer a question in your own words',
  ).option('--text <text>', 'why, or what to do instead; needed except for a review');
  subcommand('answer', '<id>', 'answer a question').option(
    '--value <json>',
    'the answer, without being asked',
  );
  subcommand('dismiss', '<id>', 'dismiss a notification');
  subcommand('agents', '[decision]', 'show who holds authority in your name, and what is used and left');
  subcommand('actions', '<decision>', 'show what was tried under one of your Decisions');
  subcommand('revoke', '<id>', 'revoke a Decision or a Mandate, with everything under it').requiredOption(
    '--reason <text>',
    'why',
  );
  subcommand('enrol', '<link>', 'enrol this key, with an invite link').option(
    '--label <name>',
    'your name for this device',
  );
  subcommand('devices', '', 'list your keys, and the devices that wait to be admitted');
  subcommand('invite', '', 'print a link that enrols another device of yours');
  subcommand('admit', '<code...>', 'admit a waiting device, by the code that it shows');
}

/** Loads the client, which no other command needs, and calls one of its functions with the options and then the arguments. */
const run = (name: keyof typeof Subcommands) =>
  async function (this: Command): Promise<void> {
    const subcommand = (await import('../inbox/subcommands.js'))[name] as (
      ...args: unknown[]
    ) => Promise<void>;
    await subcommand(this.optsWithGlobals(), ...(this.processedArgs as unknown[])).catch((error: unknown) => {
      // The service words some of these, and could pad one until the terminal wraps it into lines of its choosing.
      const short = (text: string) => cut(text.replace(/\s+/g, ' '), 400);
      throw error instanceof Refusal ? new Refusal(short(error.code), short(error.message)) : error;
    });
  };
