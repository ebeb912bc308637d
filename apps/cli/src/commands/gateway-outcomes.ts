import type { Command } from 'commander';
import type { Unsettled } from '#gateway';
import { Digest, isObject, isOutage, parseAmount, type ActionEnvelope, type MoneyValue } from '#hacp';
import type { Receiver } from '#receiver';
import type { ConnectOptions } from '../connect.js';
import { print, table, wrongCall } from '../output.js';

const MAX_LISTED = 1000;
const LEDGER_AWAY = 'The ledger cannot be reached. A running gateway will tell it once it can.';
const NO_RECORD =
  'The store has no Receipt of this gateway for it, so the ledger is not told, and nothing is given back.';

interface SettleOptions extends ConnectOptions {
  succeeded?: boolean;
  failed?: boolean;
  amount?: string;
}

/** These open the gateway's own store, so they work whether or not it is running. */
export function gatewayOutcomes(gateway: Command): void {
  const subcommand = (nameAndArguments: string) =>
    gateway
      .command(nameAndArguments)
      .addHelpText('after', "\nIt takes the gateway's --config, --url, --token and --key, and --json.");

  subcommand('unsettled')
    .description('list the actions whose outcome is unknown, oldest first')
    .action((_: unknown, command: Command) => list(command.optsWithGlobals()));

  subcommand('settle <action-digest>')
    .description('say what became of an action whose outcome is unknown')
    .option('--succeeded', 'it was carried out')
    .option('--failed', 'it surely had no effect; its share of the totals is given back')
    .option('--amount <money>', "with --succeeded: a lower final amount, such as '120.50 USD'")
    .action((digest: string, _: unknown, command: Command) => settle(digest, command.optsWithGlobals()));
}

async function withUnsettled<T>(
  options: ConnectOptions,
  work: (unsettled: Unsettled) => Promise<T>,
): Promise<T> {
  return (await import('#gateway')).withUnsettled({ ...options, env: process.env }, work);
}

async function list(options: ConnectOptions): Promise<void> {
  const actions = await withUnsettled(options, (unsettled) => unsettled.list(MAX_LISTED));
  const rows = actions.map(({ actionDigest, envelope, receipt }) => [
    receipt?.evaluatedAt ?? envelope.createdAt,
    actionDigest,
    envelope.agent,
    envelope.action.target,
    amountOf(envelope),
  ]);
  const lines =
    rows.length > 0
      ? table([['ALLOWED', 'ACTION DIGEST', 'AGENT', 'TARGET', 'AMOUNT'], ...rows])
      : ['No outcome is unknown.'];
  print(
    options,
    actions,
    ...lines,
    ...(rows.length === MAX_LISTED ? ['There may be more: settle these first.'] : []),
  );
}

function amountOf({ action: { parameters } }: ActionEnvelope): string {
  const { value, currency } = isObject(parameters.amount) ? parameters.amount : {};
  return parseAmount(value) !== undefined && typeof currency === 'string'
    ? `${String(value)} ${currency}`
    : '';
}

async function settle(actionDigest: string, options: SettleOptions): Promise<void> {
  const { succeeded, failed } = options;
  if (!Digest.safeParse(actionDigest).success)
    throw wrongCall('expected a digest that gateway unsettled lists');
  if (succeeded === failed) throw wrongCall('give one of --succeeded and --failed');
  if (failed && options.amount !== undefined) throw wrongCall('--amount goes with --succeeded');
  const outcome = failed ? 'FAILED' : 'SUCCEEDED';
  const amount = options.amount === undefined ? undefined : moneyIn(options.amount);
  const { ledgerReached, note } = await withUnsettled(options, async (unsettled) => {
    if (!(await unsettled.settle(actionDigest, { outcome, amount })))
      return { ledgerReached: false, note: NO_RECORD };
    return (await deliver(unsettled.receiver))
      ? { ledgerReached: true }
      : { ledgerReached: false, note: LEDGER_AWAY };
  });
  print(
    options,
    { actionDigest, outcome, amount, ledgerReached },
    `Settled ${actionDigest} as ${outcome}.`,
    ...(note ? [note] : []),
  );
}

/** No gateway may be running to send the outcome. */
async function deliver({ outbox }: Receiver): Promise<boolean> {
  try {
    await outbox.flush();
    return true;
  } catch (error) {
    if (isOutage(error)) return false;
    throw error;
  }
}

function moneyIn(text: string): MoneyValue {
  const currencyLast = text.replace(/^([A-Z][A-Z\d]+) (.*)$/, '$2 $1');
  const [, value = '', currency = ''] = /^([\d.]+) ?([A-Z][A-Z\d]+)$/.exec(currencyLast) ?? [];
  if (parseAmount(value) === undefined)
    throw wrongCall("--amount: expected digits and a currency, such as '120.50 USD'");
  return { currency, value };
}
