import { once } from 'node:events';
import type { Command } from 'commander';
import { APPROVAL_LIMITS, DEFAULT_APPROVALS_PORT } from '#approvals';
import { clientCommand, type ConnectOptions } from '../connect.js';
import { say, warn } from '../output.js';

/** Its subcommands get these options too, from `optsWithGlobals`, wherever on the line they were given. */
export function approvals(program: Command): void {
  clientCommand(program, 'approvals')
    .summary("run the service that puts agents' proposals and questions to people")
    .description(
      'Run the approvals service. Its ledger token needs the roles writer, reader, status and registrar.',
    )
    .option('--data <dir>', "the service's folder (default: approvals-data)")
    .option('--store <postgres-url>', 'keep everything in Postgres, which replicas can share')
    .option('--port <n>', `the port, or 0 for any free one (default: ${DEFAULT_APPROVALS_PORT})`)
    .option('--metrics-port <n>', 'also serve /metrics on this port, with no token')
    .option('--host <host>', 'the address to bind (default: 127.0.0.1)')
    .option('--public-url <url>', 'where people reach the service (default: http://localhost:PORT)')
    .option('--tls-cert <file>', 'serve HTTPS with this PEM certificate')
    .option('--tls-key <file>', "the certificate's PEM key")
    .option('--extractor <module>', 'a JavaScript file that reads constraints from words')
    .option(
      '--currency <code>',
      "the built-in extractor's guess for an amount that names none (default: USD)",
    )
    .option(
      '--time-zone <name>',
      'where "by Friday" is meant, such as Europe/Berlin; with none, such a date is a guess',
    )
    .option(
      '--open-per-person <n>',
      `requests that an agent may have open with one person (default: ${APPROVAL_LIMITS.openPerPerson})`,
    )
    .option(
      '--sent-per-minute <n>',
      `requests that an agent may send one person in a minute (default: ${APPROVAL_LIMITS.sentPerMinute})`,
    )
    .option('--open-per-agent <n>', 'requests that an agent may have open in all (default: 10000)')
    .option(
      '--sent-per-agent-minute <n>',
      'requests that an agent may send in a minute in all (default: 1000)',
    )
    .addHelpText('after', '\nThe LEDGER_APPROVALS_* variables are in docs/approvals.md.')
    .action(async ({ json, ...flags }: ConnectOptions) => {
      const { startApprovals, unknownVariables } = await import('#approvals-service');
      for (const name of unknownVariables(process.env))
        warn(`hacp-ledger: ${name} is not a setting, and is ignored`);
      const service = await startApprovals({ ...flags, env: process.env });
      const { url, publicUrl } = service;
      const stop = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
      if (json) say(JSON.stringify({ url, publicUrl }));
      else say(`HACP Approvals is listening on ${url}`, `  public URL  ${publicUrl}`);
      await stop;
      await service.close();
    });
}
