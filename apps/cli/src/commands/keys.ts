import type { Command } from 'commander';
import { everyItem } from '#client';
import { isObject, parseJson } from '#hacp';
import {
  keysOfDiscovery,
  parseKeyRegistration,
  refusePrivateKeys,
  type KeyRecord,
  type KeyState,
} from '#rules';
import { clientCommand, collect, connect, type ConnectOptions } from '../connect.js';
import { about, readText } from '../input.js';
import { isPem } from '../key-file.js';
import { print, table, warn, wrongCall } from '../output.js';

interface AddOptions extends ConnectOptions {
  keyId?: string;
  controller?: string;
  audience?: string[];
  attestsFor?: string[];
  activatedAt?: string;
  all?: boolean;
}

export function keys(program: Command): void {
  const group = program
    .command('keys')
    .description("register, list, retire or distrust parties' public keys");

  clientCommand(group, 'add')
    .alias('import')
    .summary('register public keys')
    .description(
      "Register public keys: files from keygen, a receiver's hacp.json, a JWK or JWK set, or a PEM file.",
    )
    .argument('<file...>', 'a file, or - for standard input')
    .option('--key-id <verification-method>', "the key's id, for a PEM file or a JWK with no kid")
    .option('--controller <identity>', 'whose key it is, for a PEM file or a JWK')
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
    .option('--all', 'from a hacp.json, also take the keys that it lists for other parties')
    .action(async (files: string[], options: AddOptions) => {
      const found: KeyRecord[] = [];
      for (const file of files) {
        const text = await readText(file);
        found.push(...about(file, () => keysIn(text, options)));
      }
      if (found.length === 0) throw wrongCall('there is no key to register');
      const ledger = await connect(options);
      const items = [];
      for (const key of found) items.push({ ...key, index: (await ledger.registerKey(key)).index });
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
    .action(async (options: ConnectOptions) => {
      const ledger = await connect(options);
      const items: KeyState[] = [];
      for await (const key of everyItem((page) => ledger.keys(page))) items.push(key);
      const rows = items.map((key) => [key.verificationMethod, key.controller, standingOf(key)]);
      print(options, { items }, ...table([['KEY', 'CONTROLLER', 'STANDING'], ...rows]));
    });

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

  clientCommand(group, 'compromise <verification-method>')
    .description('mark a key compromised: every chain that it signed ends, for good')
    .requiredOption('--reason <text>', 'why')
    .option('--since <time>', 'since when (default: now)')
    .action(
      async (
        verificationMethod: string,
        { reason, since, ...options }: ConnectOptions & { reason: string; since?: string },
      ) => {
        const logged = await (
          await connect(options)
        ).markKeyCompromised({ verificationMethod, reason, since });
        print(options, logged, `Marked ${verificationMethod} compromised (entry ${logged.index})`);
      },
    );
}

/** The public keys in a file. A private key is refused here, so it never leaves the machine. */
export function keysIn(text: string, options: Omit<AddOptions, keyof ConnectOptions>): KeyRecord[] {
  const content = isPem(text) ? { publicKeyPem: text } : parseJson(text);
  refusePrivateKeys(content);
  const { keyId, controller, audience: audiences, attestsFor, activatedAt } = options;
  const flags = Object.entries({
    verificationMethod: keyId,
    controller,
    audiences,
    attestsFor,
    activatedAt,
  }).filter(([, value]) => value);
  return candidatesIn(content, options.all).map((candidate) => {
    const given = isObject(candidate) ? candidate : {};
    const key: Record<string, unknown> = {
      ...('kty' in given ? { verificationMethod: given.kid, publicKeyJwk: given } : given),
      ...Object.fromEntries(flags),
    };
    if (!key.verificationMethod || !key.controller)
      throw wrongCall('it does not say whose key it is: add --key-id and --controller');
    return parseKeyRegistration(key);
  });
}

function candidatesIn(content: unknown, all = false): unknown[] {
  if (isObject(content) && 'verificationMethods' in content) {
    const { own, others } = keysOfDiscovery(content);
    if (all) return [...own, ...others];
    for (const key of others)
      warn(`Skipped ${key.verificationMethod}: it is not the receiver's own key (--all takes it too)`);
    return own;
  }
  return [isObject(content) && Array.isArray(content.keys) ? content.keys : content].flat();
}

function standingOf({ compromisedSince, retiredAt }: KeyState): string {
  if (compromisedSince) return `compromised since ${compromisedSince}`;
  return retiredAt ? `retired at ${retiredAt}` : 'active';
}
