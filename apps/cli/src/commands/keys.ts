import type { Command } from 'commander';
import { everyItem, type KeyCompromise, type LedgerClient } from '#client';
import { quote, Refusal } from '#hacp';
import { cascadeOf, type KeyRecord, type KeyState } from '#rules';
import { clientCommand, collect, connect, type ConnectOptions } from '../connect.js';
import { printAndWait, withWait, type WaitOptions } from '../delivery.js';
import { qualified } from '../key-file.js';
import { print, table, warn, wrongCall } from '../output.js';
import { readPublicKeys, type KeyFlags } from '../public-keys.js';
import { keysRotate } from './keys-rotate.js';

type AddOptions = ConnectOptions & KeyFlags;

export function keys(program: Command): void {
  const group = program
    .command('keys')
    .description("register, list, rotate, retire or distrust parties' public keys");

  clientCommand(group, 'add')
    .alias('import')
    .summary('register public keys')
    .description(
      "Register public keys: files from keygen, a receiver's hacp.json, a JWK or JWK set, a DID document, a PEM or DER key or certificate, or SSH public keys.",
    )
    .argument('<file...>', 'a file, or - for standard input')
    .option(
      '--key-id <verification-method>',
      "the key's id (default: the file's, or else CONTROLLER#THUMBPRINT)",
    )
    .option('--controller <identity>', 'whose key it is, if the file does not say')
    .option(
      '--audience <audience>',
      'for a receiver: an audience under which Mandates name it (repeatable)',
      collect,
    )
    .option(
      '--attests-for <prefix>',
      "for an organization: a prefix of its people's ids (repeatable)",
      collect,
    )
    .option('--activated-at <time>', 'refuse records signed before this time')
    .option('--personal', "for a person: a key that never acts as an organization (a registrar's always is)")
    .option('--recovery', 'for an admin: a further personal key for a person who has lost theirs')
    .option('--all', 'from a hacp.json, also take the keys that it lists for other parties')
    .action(async (files: string[], options: AddOptions) => {
      const found: KeyRecord[] = [];
      for (const file of files) found.push(...(await readPublicKeys(file, options)));
      if (found.length === 0) throw wrongCall('there is no key to register');
      const ledger = await connect(options);
      const items = [];
      try {
        for (const key of found) items.push(await register(ledger, key, options));
      } catch (error) {
        for (const { verificationMethod } of items)
          warn(`hacp-ledger: ${verificationMethod} was registered before the failure`);
        throw error;
      }
      print(
        options,
        { items },
        ...items.map(
          (key) => `Registered ${key.verificationMethod} for ${key.controller} (entry ${key.index})`,
        ),
      );
    });

  clientCommand(group, 'list')
    .description('list the registered keys')
    .option('--controller <identity>', "only this party's keys (a token with parties must give it)")
    .action(async ({ controller, ...options }: ConnectOptions & { controller?: string }) => {
      const items = await keysOf(await connect(options), controller);
      const rows = items.map((key) => [key.verificationMethod, key.controller, standingOf(key), kindOf(key)]);
      print(options, { items }, ...table([['KEY', 'CONTROLLER', 'STANDING', 'KIND'], ...rows]));
    });

  keysRotate(group);

  clientCommand(group, 'retire <verification-method>')
    .description('retire a key: what it signed before stays good')
    .requiredOption('--reason <text>', 'why')
    .option('--at <time>', 'when (default: now)')
    .action(
      async (
        verificationMethod: string,
        { reason, at, ...options }: ConnectOptions & { reason: string; at?: string },
      ) => {
        const logged = await (await connect(options)).retireKey({ verificationMethod, reason, at });
        print(options, logged, `Retired ${verificationMethod} (entry ${logged.index})`);
      },
    );

  withWait(clientCommand(group, 'compromise <verification-method>'))
    .description(
      'mark a key compromised: every chain that it signed ends, for good, and so do the keys that it vouched for',
    )
    .requiredOption('--reason <text>', 'why')
    .option('--since <time>', 'since when (default: now)')
    .option(
      '--spare <verification-method...>',
      'for an admin: keys that it vouched for and that stay good, with those that they vouched for',
      collect,
    )
    .action(
      async (
        verificationMethod: string,
        {
          reason,
          since,
          spare,
          ...options
        }: ConnectOptions & WaitOptions & Omit<KeyCompromise, 'verificationMethod'>,
      ) => {
        const ledger = await connect(options);
        await requireSparedAgain(ledger, verificationMethod, spare);
        const logged = await ledger.markKeyCompromised({ verificationMethod, reason, since, spare });
        await printAndWait(
          ledger,
          options,
          logged,
          `Marked ${verificationMethod} compromised (entry ${logged.index})`,
          ...(logged.alsoCompromised ?? []).map((id) => `Also compromised: ${id}`),
        );
      },
    );
}

/** Every key of one party, or of all parties. */
async function keysOf(ledger: LedgerClient, controller?: string): Promise<KeyState[]> {
  const keys: KeyState[] = [];
  for await (const key of everyItem((page) => ledger.keys({ ...page, controller }))) keys.push(key);
  return keys;
}

/** A compromise cannot be undone, so running the command again must not take a key that it spared the first time. */
async function requireSparedAgain(ledger: LedgerClient, id: string, spare?: string[]): Promise<void> {
  // If the key cannot be looked up, the compromise itself goes ahead or names the cause.
  const stolen = await ledger.key(id).catch(() => undefined);
  if (!stolen?.compromisedSince) return;
  const held = await keysOf(ledger, stolen.controller);
  const lost = cascadeOf(stolen, held, spare).descendants.find((key) => key.spared && !key.compromisedSince);
  if (lost)
    throw wrongCall(
      `${quote(lost.verificationMethod)} was spared before. Give it to --spare again, or compromise it by its own id. Nothing was changed`,
    );
}

/** A JWK's bare `kid` is its id, as it is for `sign`, unless another party has that id already. */
async function register(
  ledger: LedgerClient,
  key: KeyRecord,
  { keyId }: KeyFlags,
): Promise<KeyRecord & { index: number }> {
  try {
    return { ...key, index: (await ledger.registerKey(key)).index };
  } catch (error) {
    const id = qualified(key.verificationMethod, key.controller);
    const isBare = keyId === undefined && id !== key.verificationMethod;
    if (!(isBare && error instanceof Refusal && error.code === 'KEY_CONFLICT')) throw error;
    if ((await ledger.key(key.verificationMethod)).controller === key.controller) throw error;
    warn(`hacp-ledger: another party has the id ${key.verificationMethod}. Sign with --key-id ${id}`);
    return register(ledger, { ...key, verificationMethod: id }, { keyId: id });
  }
}

function standingOf({ compromisedSince, retiredAt }: KeyState): string {
  if (compromisedSince) return `compromised since ${compromisedSince}`;
  if (!retiredAt) return 'active';
  return `${Date.parse(retiredAt) > Date.now() ? 'active until' : 'retired at'} ${retiredAt}`;
}

function kindOf({ personal, vouchedBy, recovery, spared }: KeyState): string {
  const kind = personal ? 'personal' : 'ordinary';
  if (vouchedBy === undefined) return recovery ? `${kind}, by recovery` : kind;
  return `${kind}, vouched for by ${vouchedBy}${spared ? ', spared' : ''}`;
}
