import { existsSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { collect } from '../connect.js';
import { print, wrongCall, type OutputOptions } from '../output.js';
import { newKeyFiles, writeNew } from './keygen.js';

interface Options extends OutputOptions {
  config?: string;
  openapi?: string;
  upstream?: string;
  mcpUrl?: string;
  mcpHeader?: string[];
  mcpEnv?: string[];
  audience: string;
  identity?: string;
  principal?: string[];
  agent?: string;
}

export function gatewayInit(gateway: Command): void {
  gateway
    .command('init')
    .summary('write a config and a key')
    .description(
      'Write a commented config and a key for an API or an MCP server. Everything is refused until you map it.',
    )
    .argument('[command...]', 'after --, the command that starts an MCP server')
    .option('--openapi <file-or-url>', "the API's OpenAPI document, in JSON or YAML")
    .option('--upstream <url>', "the API's address (default: the document's first server)")
    .option('--mcp-url <url>', 'the address of an MCP server')
    .option(
      '--mcp-header <name>',
      'a header for that address, with its value in MCP_NAME (repeatable)',
      collect,
    )
    .option('--mcp-env <name>', "a variable to pass on to the server's command (repeatable)", collect)
    .option('--audience <url>', 'where agents will reach the gateway', 'http://127.0.0.1:8472')
    .option('--identity <id>', "who signs the Receipts (default: did:web: and the audience's host)")
    .option('--principal <id>', 'whose Decisions count; it may end in * (repeatable)', collect)
    .option('--agent <id>', 'an agent that may call, with the key in AGENT_API_KEY')
    .addHelpText('after', '\nIt writes gateway.yaml, or the file that --config names, and the key beside it.')
    .action((server: string[], _: unknown, command: Command) => init(server, command.optsWithGlobals()));
}

async function init(command: string[], options: Options): Promise<void> {
  const { config = 'gateway.yaml', openapi, mcpUrl, audience, agent, principal: principals = [] } = options;
  if ([openapi, mcpUrl, command[0]].filter(Boolean).length !== 1)
    throw wrongCall("give one of --openapi FILE, --mcp-url URL, or an MCP server's command after --");
  if (existsSync(config))
    throw wrongCall(`${config} exists, and is never overwritten. Name another with --config`);
  if (!existsSync(dirname(config))) throw wrongCall(`there is no folder ${dirname(config)}`);

  const { headSection, mcpSection, routesSection } = await import('#gateway');
  const name = basename(config, extname(config));
  const head = headSection({ audience, keyFile: `${name}.key.json`, store: `${name}.db`, principals, agent });
  // The gateway starts the command in the config's folder, and its paths are relative to this one.
  const cwd = resolve(dirname(config)) === process.cwd() ? undefined : process.cwd();
  const rest = await (openapi
    ? routesSection(openapi, options.upstream)
    : mcpSection(
        mcpUrl ? { url: mcpUrl, headers: options.mcpHeader } : { command, cwd, env: options.mcpEnv },
        process.env,
      ));
  const identity = options.identity ?? `did:web:${encodeURIComponent(new URL(audience).host)}`;
  const { privateFile, publicFile, files } = newKeyFiles(identity, join(dirname(config), name));
  writeNew({ ...files, [config]: `${head}\n${rest}` });

  const toMap = [...(principals.length > 0 ? [] : ['trust']), ...(agent ? [] : ['authenticate'])];
  print(
    options,
    { config, privateFile, publicFile, identity, audience },
    `Wrote ${config}, and a key for ${identity}. Keep ${privateFile} secret.`,
    '',
    `1. In ${config}, ${toMap.length > 0 ? `fill in ${toMap.join(' and ')}, and ` : ''}list the ${openapi ? 'routes' : 'tools'} that agents may use.`,
    "2. With the ledger's admin token, register the key and make the gateway's token:",
    `     hacp-ledger keys add ${word(publicFile)} --audience ${word(audience)}`,
    `     hacp-ledger tokens create gateway --role reader,status,writer,feed --party ${word(identity)}`,
    `3. Start it${agent ? ', with a long random secret in AGENT_API_KEY' : ''}:`,
    `     hacp-ledger gateway --config ${word(config)} --token TOKEN`,
  );
}

/** One word of a shell command. */
const word = (text: string): string =>
  /^[\w./:@%+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
