import { once } from 'node:events';
import type { Command } from 'commander';
import { clientCommand, type ConnectOptions } from '../connect.js';
import { say } from '../output.js';
import { gatewayInit } from './gateway-init.js';
import { gatewayOutcomes } from './gateway-outcomes.js';

interface Options extends ConnectOptions {
  stdio?: boolean;
}

/** Its subcommands get these options too, from `optsWithGlobals`, wherever on the line they were given. */
export function gateway(program: Command): void {
  const command = clientCommand(program, 'gateway')
    .summary('put an HTTP API or an MCP server under HACP')
    .description('Run the gateway. Its ledger token needs the roles reader, status, writer and feed.')
    .option('--config <file>', 'the config, in YAML or JSON')
    .option('--stdio', "serve the config's MCP server on standard input and output, and no port")
    .option('--port <n>', 'the port, or 0 for any free one (default: 8472)')
    .option('--metrics-port <n>', 'also serve /metrics on this port, with no token')
    .option('--host <host>', 'the address to bind (default: 127.0.0.1)')
    .option('--public-url <url>', 'where clients reach the gateway, if not at its own address')
    .option('--tls-cert <file>', 'serve HTTPS with this PEM certificate')
    .option('--tls-key <file>', "the certificate's PEM key")
    .addHelpText('after', '\nThe config is described in docs/gateway.md.')
    .action(run);
  gatewayInit(command);
  gatewayOutcomes(command);
}

async function run({ json, stdio, ...flags }: Options): Promise<void> {
  const { serveStdio, startGateway, withCore } = await import('#gateway');
  const options = { ...flags, env: process.env };
  if (stdio) {
    return withCore(options, (core) => {
      const stopping = new AbortController();
      void stopRequested().then(() => stopping.abort());
      return serveStdio(core, { input: process.stdin, output: process.stdout, signal: stopping.signal });
    });
  }
  const service = await startGateway(options);
  const { url, audience, mode } = service;
  const stop = stopRequested();
  if (json) say(JSON.stringify({ url, audience, mode }));
  else
    say(
      `HACP Gateway is listening on ${url}`,
      `  audience  ${audience}`,
      `  mode      ${mode === 'observe' ? 'observe: everything is forwarded, and nothing is protected' : mode}`,
    );
  await stop;
  await service.close();
}

const stopRequested = () => Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
