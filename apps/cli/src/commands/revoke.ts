import type { Command } from 'commander';
import { everyItem, type Affected, type LedgerClient } from '#client';
import { createRevocation, parseAs, Time } from '#hacp';
import { chainAmong, isOverlongId, standingOf, type Standing } from '#rules';
import { counted } from '#plural';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { printAndWait, withWait, type WaitOptions } from '../delivery.js';
import { loadIdentity, withKeyFile, type KeyFileOptions } from '../key-file.js';
import { EXIT, print, table, warn, wrongCall } from '../output.js';

interface Options extends ConnectOptions, KeyFileOptions, WaitOptions {
  party?: string;
  reason?: string;
  effectiveAt?: string;
  dryRun?: boolean;
}

export function revoke(program: Command): void {
  withWait(withKeyFile(clientCommand(program, 'revoke')))
    .summary('revoke a Mandate, a Decision or a whole party')
    .description(
      'Revoke a Mandate or Decision, and with it everything below. It exits 0 only if the revocation is effective. There is no undo.',
    )
    .argument('[id]', 'the Mandate or Decision')
    .option('--reason <text>', 'why')
    .option('--effective-at <time>', 'from when (default: now)')
    .option(
      '--party <identity>',
      'instead, end every chain in which this identity is principal, issuer or subject (needs the role revoker)',
    )
    .option('--dry-run', 'list what it would cut off, and record nothing (needs the role reader)')
    .action(async (id: string | undefined, options: Options) => {
      const { party, reason, effectiveAt } = options;
      const target = party === undefined ? id && { id } : id === undefined && { party };
      if (!target) throw wrongCall('name either a Mandate or Decision, or a --party');
      parseAs(Time.optional(), effectiveAt, 'WRONG_CALL');
      if (options.dryRun) return dryRun(await connect(options), target, options);
      if (!reason) throw wrongCall('say why, with --reason');

      if (target.id === undefined) {
        const ledger = await connect(options);
        const logged = await ledger.revokeParty({ party: target.party, reason, since: effectiveAt });
        await printAndWait(
          ledger,
          options,
          logged,
          `Revoked the party ${target.party} (entry ${logged.index})`,
        );
        // The search comes second, so that a ledger too busy to search cannot delay the revocation.
        return warnIfUnseen(ledger, target.party);
      }
      const identity = await loadIdentity(options);
      const revocation = await createRevocation(
        { issuer: identity.controller, objectRef: target.id, reason, effectiveAt },
        identity,
      );
      const ledger = await connect(options);
      const answer = await ledger.record(revocation);
      if (answer.standing === 'effective') {
        return printAndWait(
          ledger,
          options,
          { ...answer, revocation },
          `Revoked ${target.id}, from ${revocation.effectiveAt} (entry ${answer.index})`,
        );
      }
      print(options, { ...answer, revocation });
      notEffective(answer.standing, target.id);
    });
}

async function dryRun(
  ledger: LedgerClient,
  target: { id: string } | { party: string },
  options: Options,
): Promise<void> {
  let standing: Standing | undefined;
  if ('party' in target) await warnIfUnseen(ledger, target.party);
  if ('id' in target) {
    const { decision, mandates } = await ledger.chain(target.id);
    const issuer = options.keyFile && (await loadIdentity(options)).controller;
    if (issuer)
      standing = standingOf(
        { issuer, objectRef: target.id },
        chainAmong(target.id, decision ? [decision, ...mandates] : mandates),
      );
  }
  const items: Affected[] = [];
  for await (const item of everyItem((page) => ledger.impact({ ...target, ...page }))) items.push(item);
  const live = items.filter(({ status }) => status !== 'REVOKED');
  print(
    options,
    { dryRun: true, standing, items },
    `This would cut off ${counted(live.length, 'object')} that the token can see; ${items.length - live.length} more are revoked already.`,
    ...table(live.map(({ kind, id, holder }) => [`  ${kind}`, id, holder])),
  );
  if ('id' in target && standing && standing !== 'effective') notEffective(standing, target.id);
}

/** Revoking a party that the log has never seen is allowed, but usually means a mistyped id, so the user is warned. */
export async function warnIfUnseen(ledger: LedgerClient, party: string): Promise<void> {
  // An id too long for a URL cannot be searched for. It is unlikely to be a typing mistake, so there is no warning.
  if (isOverlongId(party)) return;
  const page = await ledger
    .search({ party, limit: 10 })
    .catch(({ message }: Error) =>
      warn(`hacp-ledger: warning: could not check whether the log has seen that party: ${message}`),
    );
  if (!page || page.items.some(({ leaf }) => leaf.kind !== 'party-revocation')) return;
  warn(
    `hacp-ledger: warning: as far as this token can see, the log has never seen the party ${party}, so revoking it ends nothing now. Is the id right?`,
  );
}

function notEffective(standing: Standing | undefined, id: string): void {
  const why =
    standing === 'void'
      ? 'this key may not revoke it'
      : 'it or its chain is not recorded, so the revocation stays pending. Is the id right?';
  warn(`hacp-ledger: the revocation of ${id} is NOT effective: ${why}`);
  process.exitCode = EXIT.failed;
}
