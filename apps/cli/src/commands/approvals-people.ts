import { Option, type Command } from 'commander';
import type { z } from 'zod';
import {
  APPROVALS_SERVER,
  DEFAULT_APPROVALS_PORT,
  Devices,
  Forgotten,
  Invite,
  InviteRequest,
  keyWithCode,
} from '#approvals';
import { Transport, type Call } from '#client';
import { checkAs, parseAs, Refusal } from '#hacp';
import { counted } from '#plural';
import type { KeyState } from '#rules';
import { connect, type ConnectOptions } from '../connect.js';
import { print, table, warn, wrongCall } from '../output.js';
import { tokenOptions } from '../sign-in/token-options.js';

const FORGET_TIMEOUT_MS = 30 * 60_000;

interface Options extends ConnectOptions {
  approvals: string;
  /** `false` for `--no-organization`. */
  organization?: string | false;
  email?: string | false;
}

/** The subcommands of `approvals`, which has their `--url`, `--token`, `--key` and `--json`. */
export function approvalsPeople(program: Command): void {
  const group = program.commands.find((command) => command.name() === 'approvals') as Command;
  const subcommand = (nameAndArguments: string) =>
    group
      .command(nameAndArguments)
      .addOption(
        new Option('--approvals <url>', "the approvals service's address")
          .env('LEDGER_APPROVALS_URL')
          .default(`http://127.0.0.1:${DEFAULT_APPROVALS_PORT}`),
      )
      .addHelpText(
        'after',
        '\nIt also takes --token and --json, and admit takes --url and --key: see approvals --help.',
      );

  subcommand('invite <identity>')
    .description("print a one-time link that enrols a person's device")
    .option('--organization <id>', "the organization that proposals must name as the person's")
    .option('--no-organization', 'remove the organization that an earlier invite gave')
    .option('--email <address>', 'where to say that a request is waiting')
    .option('--no-email', 'remove the address that an earlier invite gave')
    .action((person: string, _: unknown, command: Command) => invite(person, command.optsWithGlobals()));

  subcommand('devices <identity>')
    .description("list a person's keys, and the devices that wait to be admitted")
    .action((person: string, _: unknown, command: Command) => devices(person, command.optsWithGlobals()));

  subcommand('admit <identity> <code...>')
    .summary('admit a waiting device for a person who has lost theirs')
    .description(
      "Admit a waiting device with an admin's token, for a person who has no other that could. Take the pairing code from the person, once you are sure who they are.",
    )
    .action((person: string, code: string[], _: unknown, command: Command) =>
      admit(person, code.join(''), command.optsWithGlobals()),
    );

  subcommand('forget <identity>')
    .summary('delete all that the service keeps about a person')
    .description(
      "Delete a person's requests, e-mail address, invites and device labels, and erase their questions and rejected proposals in the ledger. Erase their Decisions first, with erase --principal. It needs the role privacy.",
    )
    .option('--dry-run', 'only say what would go')
    .option('--yes', 'go ahead: it cannot be undone')
    .action((person: string, _: unknown, command: Command) => forget(person, command.optsWithGlobals()));
}

async function forget(person: string, options: Options & { dryRun?: boolean; yes?: boolean }): Promise<void> {
  const { dryRun, yes } = options;
  if (!dryRun && !yes)
    throw wrongCall('this cannot be undone: see what would go with --dry-run, then add --yes');
  const request = { json: { person, dryRun }, timeoutMs: FORGET_TIMEOUT_MS };
  const gone = await call(options, Forgotten, 'v1/people/forget', request);
  const parts = [
    counted(gone.requests, 'request'),
    counted(gone.sessions, 'Co-Op session'),
    counted(gone.invites, 'invite'),
    `${gone.profile ? 'the' : 'no'} e-mail address or organization`,
  ];
  print(options, gone, `${dryRun ? 'Would delete' : 'Deleted'} ${parts.join(', ')}.`);
}

async function invite(person: string, options: Options): Promise<void> {
  const [organization, email] = [options.organization, options.email].map((each) =>
    each === false ? null : each,
  );
  const json = parseAs(InviteRequest, { person, organization, email }, 'WRONG_CALL');
  const made = await call(options, Invite, 'v1/invites', { json });
  if (!options.json) warn(`Give this link to ${person} alone. It works once, until ${made.expiresAt}.`);
  print(options, made, made.url);
}

/** Pairing codes are not shown: one that is copied from here proves nothing about whose device it is. */
async function devices(person: string, options: Options): Promise<void> {
  const found = await devicesOf(person, options);
  const rows = [
    ...found.keys.map(({ key, label = '' }) => [key.verificationMethod, standingOf(key), label]),
    ...found.waiting.map(({ key, label, createdAt }) => [
      key.verificationMethod,
      `waiting since ${createdAt}`,
      label,
    ]),
  ];
  print(
    options,
    found,
    ...(rows.length > 0 ? table([['KEY', 'STANDING', 'LABEL'], ...rows]) : [`${person} has no device.`]),
  );
}

async function admit(person: string, code: string, options: Options): Promise<void> {
  const { keys, waiting } = await devicesOf(person, options);
  // The code is worked out here from the key, so the service cannot choose which key is admitted.
  const found = keyWithCode(
    waiting.filter(({ key }) => key.controller === person),
    code,
  );
  const known = keyWithCode(keys, code)?.key;
  if (known)
    throw new Refusal(
      'KEY_CONFLICT',
      `${known.verificationMethod} waits no longer: it is ${standingOf(known)}`,
    );
  if (!found)
    throw new Refusal(
      'NOT_FOUND',
      `no device of ${person} waits with that code: check it, or send a new invite`,
    );
  const { verificationMethod, controller, publicKeyJwk } = found.key;
  const ledger = await connect(options);
  const logged = await ledger.registerPersonalKey({
    verificationMethod,
    controller,
    publicKeyJwk,
    recovery: true,
  });
  print(options, logged, `Admitted ${verificationMethod} (entry ${logged.index})`);
}

const standingOf = ({ compromisedSince, retiredAt }: KeyState): string =>
  compromisedSince ? 'compromised' : retiredAt ? `enrolled until ${retiredAt}` : 'enrolled';

const devicesOf = (person: string, options: Options): Promise<Devices> =>
  call(options, Devices, 'v1/devices', { query: { person } });

async function call<T>(options: Options, schema: z.ZodType<T>, path: string, request: Call): Promise<T> {
  const url = options.approvals;
  const answer = await new Transport({ url, ...(await tokenOptions(options, url)) }, APPROVALS_SERVER).json(
    path,
    request,
  );
  return checkAs(schema, answer, 'UNEXPECTED_ANSWER');
}
