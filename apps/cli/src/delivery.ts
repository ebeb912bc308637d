import { Option, type Command } from 'commander';
import type { Delivery, LedgerClient, ReceiverInfo } from '#client';
import { counted } from '#plural';
import { secondsIn } from './duration.js';
import { explainMissingRoute } from './older-ledger.js';
import { EXIT, print, say, table, warn, type OutputOptions } from './output.js';

export interface WaitOptions extends OutputOptions {
  wait?: boolean;
  /** In seconds. */
  timeout?: number;
}

const MAX_TIMEOUT_SECONDS = 3600;

export const withWait = (command: Command): Command =>
  command
    .option(
      '--wait',
      'then wait until every receiver has it, and exit 3 if not all do (needs the role revoker)',
    )
    .addOption(
      new Option('--timeout <duration>', 'wait for at most this long, such as 90s or 5m (default: 30s)')
        .argParser((text) => secondsIn(text, '--timeout', MAX_TIMEOUT_SECONDS))
        .implies({ wait: true }),
    );

/** Prints what a command has logged. With `--wait`, it then waits for the receivers, and says who has it. */
export async function printAndWait(
  ledger: LedgerClient,
  options: WaitOptions,
  value: object,
  ...lines: string[]
): Promise<void> {
  if (!options.wait) return print(options, value, ...lines);
  if (!options.json) say(...lines);
  // What was logged stands whatever happens here, so a failure must not read as a failure to revoke.
  const delivery = await waitForReceivers(ledger, options).catch(
    ({ code, message }: Error & { code?: string }) => {
      warn(`hacp-ledger: it is logged, but it is NOT known which receivers have it: ${message}`);
      process.exitCode = EXIT.notClear;
      return { all: false, error: { code, message } };
    },
  );
  print(options, { ...value, delivery }, ...('error' in delivery ? [] : deliveryLines(delivery)));
}

export async function waitForReceivers(
  ledger: LedgerClient,
  { timeout = 30 }: WaitOptions,
): Promise<Delivery> {
  const delivery = await ledger.receivers
    .waitForAll({ timeoutMs: timeout * 1000 })
    .catch(explainMissingRoute('--wait'));
  if (!delivery.all) process.exitCode = EXIT.notClear;
  return delivery;
}

export function deliveryLines({ all, count, have, lack }: Delivery): string[] {
  if (all) return [`Every receiver has it: ${counted(have.length, 'mirror')}, at position ${count} or later`];
  if (lack.length === 0) return [`NOT confirmed: ${NO_RECEIVERS}`];
  return [
    `NOT confirmed: ${lack.length} of ${counted(have.length + lack.length, 'receiver')} did not report position ${count}`,
    ...receiverTable(lack),
  ];
}

export const NO_RECEIVERS = 'the ledger knows of no mirror, and of no token with the role feed';

export const receiverTable = (receivers: readonly ReceiverInfo[]): string[] =>
  table([
    ['TOKEN', 'NAME', 'MIRROR', 'STATE', 'POSITION', 'LAST HEARD'],
    ...receivers.map(({ id = '-', token, name = '-', state, count, heardAt = '-' }) => [
      token.name === undefined ? token.id : `${token.name} (${token.id})`,
      name,
      id,
      state,
      String(count ?? '-'),
      heardAt,
    ]),
  ]);
