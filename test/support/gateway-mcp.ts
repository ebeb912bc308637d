import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { answerReview, startService } from './approvals.js';
import { readConfirmation } from '#approvals';
import { API_KEY, shopOn } from './gateway.js';
import { linesOf } from './ledger.js';
import { atEnd, ROOT, tempDir, tempFile } from './processes.js';

export const PRICED = { amount: { value: '/total', currency: 'USD' } };

export const textOf = ({ content }) => content.map(({ text }) => text).join('\n');
export const refusalOf = ({ _meta }) => _meta?.['hacp/refusal']?.code;
export const outcomeOf = ({ _meta }) => _meta?.['hacp/outcome'] ?? _meta?.['hacp/refusal']?.code;
/** The id of the request that a result links to, read from its text as a model would. */
export const requestIn = (result) => /http\S+((prop|revw)_[\w-]+)/.exec(textOf(result))[1];

/** The code blocks of one language in docs/gateway-mcp.md. */
export const manualBlocks = (language) =>
  readFileSync(join(ROOT, 'docs/gateway-mcp.md'), 'utf8')
    .split('```')
    .filter((text) => text.startsWith(`${language}\n`))
    .map((text) => text.slice(language.length + 1));

/** The SDK's own client, with `call(name, arguments, _meta)` and `names()`. */
export async function connect(transport) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  atEnd(() => client.close());
  return Object.assign(client, {
    call: (name, args = {}, _meta) => client.callTool({ name, arguments: args, _meta }),
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
  });
}

export const connectTo = ({ url }, key = API_KEY) =>
  connect(
    new StreamableHTTPClientTransport(new URL(`${url}/mcp`), {
      requestInit: { headers: key ? { authorization: `Bearer ${key}` } : {} },
    }),
  );

/** A folder for mcp-shop.js with these tools. `mcp` is the part of a config that starts it. */
export function shopServer(names) {
  const cwd = tempDir();
  const inputSchema = { type: 'object', properties: { item: { type: 'string' } } };
  const tools = names.map((name) => ({ name, description: `Does ${name}.`, inputSchema }));
  const declare = (changes = {}) =>
    writeFileSync(
      join(cwd, 'tools.json'),
      JSON.stringify(tools.map((tool) => ({ ...tool, ...changes[tool.name] }))),
    );
  declare();
  writeFileSync(join(cwd, 'calls.ndjson'), '{}\n');
  return {
    mcp: { command: [process.execPath, join(ROOT, 'test/support/mcp-shop.js')], cwd },
    declare,
    calls: (tool) =>
      linesOf(readFileSync(join(cwd, 'calls.ndjson'), 'utf8')).filter(({ name }) => name === tool),
    /** Lets the calls that wait end. */
    go: () => writeFileSync(join(cwd, 'go'), ''),
  };
}

/** A ledger, an approvals service, Alice with her inbox, and her buyer as a config's `agent`. */
export async function mcpWorld() {
  const service = await startService({ sentPerMinute: 1000, openPerPerson: 100 });
  const { ledger } = service;
  const world = await shopOn(ledger);
  const { alice, buyer } = world;
  const inbox = service.inboxOf(alice);
  const shown = async (id) => readConfirmation((await inbox.item(id)).message);
  const privateKeyJwk = buyer.privateKey.export({ format: 'jwk' });
  const agent = {
    keyFile: tempFile(JSON.stringify({ ...buyer.key, privateKeyJwk })),
    principal: alice.id,
    approvals: service.url,
    token: await ledger.token(['agent', 'reader', 'status'], [buyer.id]),
    waitSeconds: 0,
  };
  return {
    ...world,
    ...{ service, ledger, inbox, agent, shown },
    configure: (mcp, more) => world.configure({ routes: [], upstream: undefined, mcp, ...more }),

    /** Alice signs the proposal that a result links to, perhaps with other limits. Gives the Mandate. */
    async sign(result, constraints) {
      const id = requestIn(result);
      if (constraints) await inbox.change(id, await shown(id), { constraints });
      await inbox.approve(id, await shown(id));
      return (await service.clientOf(agent).proposal(id, { wait: 25 })).mandate;
    },

    async review(result, answer, options) {
      await answerReview({ ...alice, inbox }, requestIn(result), answer, options);
      await service.clientOf(agent).review(requestIn(result), { wait: 25 });
    },

    waiting: async () => (await inbox.list({ limit: 100 })).items.map(({ id }) => id),
  };
}
