import type { Command } from 'commander';
import { everyItem, type LedgerClient, type Offboarding, type TokenInfo } from '#client';
import { counted } from '#plural';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { printAndWait, withWait, type WaitOptions } from '../delivery.js';
import { Terminal } from '../inbox/terminal.js';
import { explainMissingRoute } from '../older-ledger.js';
import { print, warn, wrongCall } from '../output.js';
import { warnIfUnseen } from './revoke.js';

interface Options extends ConnectOptions, WaitOptions {
  reason: string;
  compromise?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

export function offboard(program: Command): void {
  withWait(clientCommand(program, 'offboard'))
    .summary("end a leaver's chains, keys and tokens")
    .description(
      'Revoke a party, retire its keys, and delete the tokens whose only party it is. It needs an admin. There is no undo. If it is interrupted, run it again.',
    )
    .argument('<identity>', 'a person, an agent or a receiver')
    .option('--reason <text>', 'why. It stays in the log for good', 'Offboarded.')
    .option('--compromise', 'compromise the keys in place of retiring them, if they may be misused')
    .option('--dry-run', 'list what it would end, and change nothing')
    .option('--yes', 'at a terminal, do not ask first')
    .action(async (party: string, options: Options) => {
      const ledger = await connect(options);
      const { reason, compromise } = options;
      const send = (dryRun?: true) =>
        ledger.offboard({ party, reason, compromise, dryRun }).catch(explainMissingRoute('offboard'));
      const terminal = options.yes ? undefined : Terminal.open(process.stderr);
      if (options.dryRun || terminal) {
        const plan = await send(true);
        const chains = await liveChains(ledger, party);
        const lines = linesOf(plan, options, PLANNED, chains);
        await warnIfUnknown(ledger, plan);
        if (options.dryRun) return print(options, { dryRun: true, ...plan, chains }, ...lines);
        lines.forEach(warn);
        if (
          (await terminal?.choose('There is no undo. Go ahead?', ['yes', 'no']).catch(() => 'no')) !== 'yes'
        )
          throw wrongCall('nothing was changed');
      }
      const done = await send();
      await printAndWait(ledger, options, done, ...linesOf(done, options, DONE));
      if (!terminal) await warnIfUnknown(ledger, done);
    });
}

const PLANNED = {
  revoke: 'Would revoke',
  retire: 'Would retire',
  compromise: 'Would compromise',
  delete: 'Would delete',
  block: 'Would block',
};
const DONE = {
  revoke: 'Revoked',
  retire: 'Retired',
  compromise: 'Compromised',
  delete: 'Deleted',
  block: 'Blocked',
};

function linesOf(
  plan: Offboarding,
  { compromise }: Options,
  verbs: typeof DONE,
  chains: string[] = [],
): string[] {
  const { party, revokesParty, keys, tokens, sharedTokens, sharedKeys, isOrganization, signIn } = plan;
  const named = ({ id, name }: TokenInfo) => `${id} (${name})`;
  const endKey = compromise ? verbs.compromise : verbs.retire;
  return [
    revokesParty ? `${verbs.revoke} the party ${party}` : `The party ${party} is revoked already`,
    ...chains.map((id) => `  which ends ${id}`),
    ...keys.map((id) => `${endKey} the key ${id}`),
    ...tokens.map((token) => `${verbs.delete} the token ${named(token)}`),
    ...(signIn ? [`${verbs.block} their sign-in`] : []),
    ...(signIn === 'party'
      ? [
          'Not covered: a sign-in with other parties or none, since the mapping has no identity. Use sign-in block --subject',
        ]
      : []),
    ...sharedKeys.map((id) =>
      compromise
        ? `${endKey} the same key under the id ${id}`
        : `Left alone: the same key under another party's id, ${id}`,
    ),
    ...sharedTokens.map(
      (token) =>
        `Left alone: the token ${named(token)}, which is shared with ${counted(new Set(token.parties).size - 1, 'other identity', 'other identities')}. Replace it if they know it`,
    ),
    ...(isOrganization && !compromise
      ? [
          "Left alone: other people's Decisions that these keys attested, or attest later with an earlier date. --compromise ends them",
        ]
      : []),
    'Not covered: tokens with no party. Replace any that they know',
  ];
}

async function liveChains(ledger: LedgerClient, party: string): Promise<string[]> {
  const ids: string[] = [];
  for await (const { id, status } of everyItem((page) => ledger.impact({ party, ...page })))
    if (status !== 'REVOKED') ids.push(id);
  return ids;
}

async function warnIfUnknown(
  ledger: LedgerClient,
  { party, keys, tokens, sharedTokens }: Offboarding,
): Promise<void> {
  if (keys.length + tokens.length + sharedTokens.length === 0) await warnIfUnseen(ledger, party);
}
