import { once } from 'node:events';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as everything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { parse, parseDocument } from 'yaml';
import { readConfirmation } from '#approvals';
import { mcpSection } from '#gateway';
import { answerReview } from '../support/approvals.js';
import { party } from '../support/cast.js';
import { API_KEY } from '../support/gateway.js';
import {
  connect,
  connectTo,
  manualBlocks,
  mcpWorld,
  outcomeOf,
  refusalOf,
  requestIn,
  textOf,
} from '../support/gateway-mcp.js';
import { ADMIN, linesOf } from '../support/ledger.js';
import { atEnd, cli, eventually, folderWithCommand, launch, ROOT, tempDir } from '../support/processes.js';
import { loadTest } from '../support/quick.js';

// The SDK's real client, and two published servers.

let world;
beforeAll(async () => void (world = await mcpWorld()));

test("the manual's lines put server-memory behind a desktop client", async () => {
  const { ledger, service } = world;
  const alice = party('alice', {}, 'did:web:acme.example:users:alice');
  await ledger.register([alice]);
  const inbox = service.inboxOf(alice);

  // These stand in for installing the command and the server.
  const cwd = folderWithCommand();
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  const PATH = `${cwd}:${process.env.PATH}`;
  const setUp = await launch('bash', ['-ec', manualBlocks('sh')[1]], {
    cwd,
    env: { PATH, LEDGER_URL: ledger.url, LEDGER_TOKEN: ADMIN },
  }).done;
  expect(setUp).toMatchObject({ code: 0 });
  const [gatewayToken, desktopToken] = setUp.stdout.match(/\bhlt_[\w-]+/g);

  const config = parseDocument(readFileSync(join(cwd, 'gateway.yaml'), 'utf8'));
  expect(config.toJS().mcp.tools).toBeNull();
  const edits = parse(manualBlocks('yaml')[0].replace('http://localhost:8471', service.url));
  for (const [key, value] of Object.entries(edits.mcp)) config.setIn(['mcp', key], value);
  writeFileSync(join(cwd, 'gateway.yaml'), String(config));

  const lines = manualBlocks('json')[0]
    .replaceAll('/home/alice/memory', cwd)
    .replace('http://127.0.0.1:8470', ledger.url)
    .replace('GATEWAY_TOKEN', gatewayToken)
    .replace('DESKTOP_TOKEN', desktopToken);
  const { command, args, env } = JSON.parse(lines).mcpServers.memory;
  const client = await connect(
    new StdioClientTransport({ command, args, env: { PATH, ...env }, cwd: '/', stderr: 'ignore' }),
  );
  const noise = [];
  client.onerror = (error) => noise.push(error);
  // Listing makes the client hold each result to the tool's output schema.
  expect(await client.names()).toEqual(['read_graph', 'create_entities', 'delete_entities']);
  const remembered = async () =>
    (await client.call('read_graph')).structuredContent.entities.map(({ name }) => name);
  const sign = async (result) =>
    inbox.approve(requestIn(result), readConfirmation((await inbox.item(requestIn(result))).message));

  const entities = [{ name: 'Bob', entityType: 'person', observations: ['likes tea'] }];
  const asked = await client.call('create_entities', { entities });
  expect([refusalOf(asked), await remembered()]).toEqual(['AUTHORITY_PENDING', []]);
  await sign(asked);
  for (const repeated of [false, true])
    expect(await client.call('create_entities', { entities })).toMatchObject({
      structuredContent: { entities },
      _meta: { 'hacp/repeated': repeated },
    });

  const forget = () => client.call('delete_entities', { entityNames: ['Bob'] });
  await sign(await forget());
  const review = await forget();
  expect([refusalOf(review), await remembered()]).toEqual(['REVIEW_PENDING', ['Bob']]);
  await answerReview({ ...alice, inbox }, requestIn(review));
  expect([outcomeOf(await forget()), await remembered()]).toEqual(['SUCCEEDED', []]);
  await expect(client.call('create_entities', { entities: 'x'.repeat(5_000_000) })).rejects.toThrow(
    /4194304 bytes/,
  );
  expect(noise).toEqual([]);
  await client.close();
});

loadTest(
  'on stdio, each line gets its answer and nothing else is written, though the input ends at once',
  async () => {
    const command = [
      process.execPath,
      join(ROOT, 'node_modules/@modelcontextprotocol/server-memory/dist/index.js'),
    ];
    const config = await world.configure({
      command,
      env: { MEMORY_FILE_PATH: join(tempDir(), 'm') },
      tools: { read_graph: 'pass' },
    });
    const call = (id, args) =>
      `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"read_graph","arguments":${args}}}\n`;
    const input = `${call(1, '{"a":1,"a":2}')}not json\n${call(2, `{"a":"${'x'.repeat(5_000_000)}"}`)}${call(3, '{}')}`;
    const { code, stdout } = await cli(
      ['gateway', '--stdio', '--config', config, '--url', world.ledger.url, '--token', world.token],
      { input },
    );
    expect([code, ...linesOf(stdout).map(({ id, error }) => [id, error?.code])]).toEqual([
      0,
      [1, -32700],
      [undefined, -32700],
      [2, -32700],
      [3, undefined],
    ]);
  },
);

/** server-everything on loopback, which its own listener is not. `crash` forgets every session, as a restart would. */
async function openEverything() {
  const [sessions, requests] = [new Map(), []];
  const listener = createServer(async (request, response) => {
    requests.push(request.headers);
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return void response.writeHead(404).end();
    if (id) return sessions.get(id).transport.handleRequest(request, response);
    const { server, cleanup } = everything();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => void sessions.set(id, { transport, server, cleanup }),
    });
    await server.connect(transport);
    atEnd(() => (cleanup(transport.sessionId), server.close()));
    await transport.handleRequest(request, response);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => listener.close().closeAllConnections());
  const url = `http://127.0.0.1:${listener.address().port}/mcp`;
  return {
    url,
    requests,
    forget: () => sessions.clear(),
    crash: () => (sessions.clear(), listener.closeAllConnections()),
  };
}

test('server-everything works over streamable HTTP, and through a lost session and a crash', async () => {
  const upstream = await openEverything();
  const source = { url: upstream.url, headers: ['X-Api-Key'] };
  const written = parse(await mcpSection(source, { MCP_X_API_KEY: 'its-own-key' })).mcp;
  expect(written.headers).toEqual({ 'X-Api-Key': '${MCP_X_API_KEY}' });
  const SLOW = 'trigger-long-running-operation';
  const tools = { echo: 'pass', 'get-sum': { action: 'sum', quantity: '/a' }, [SLOW]: { action: 'work' } };
  const config = await world.configure(
    { ...written, agent: world.agent, tools, methods: ['prompts/list'] },
    { limits: { timeoutMs: 200_000 } },
  );
  const client = await connectTo(await world.start(config, { env: { MCP_X_API_KEY: 'its-own-key' } }));
  expect(await client.names()).toEqual(Object.keys(tools));
  expect((await client.listPrompts()).prompts.length).toBeGreaterThan(0);
  expect(textOf(await client.call('echo', { message: 'hi' }))).toBe('Echo: hi');
  expect(refusalOf(await client.call('get-env'))).toBe('TOOL_NOT_LISTED');

  await world.sign(await client.call('get-sum', { a: 2, b: 3 }));
  upstream.forget();
  expect(textOf(await client.call('get-sum', { a: 2, b: 3 }))).toContain('is 5');

  const work = (duration, steps, onprogress) =>
    client.callTool({ name: SLOW, arguments: { duration, steps } }, undefined, { onprogress });
  await world.sign(await work(0.1, 3));
  const seen = [];
  expect(outcomeOf(await work(0.1, 3, ({ progress }) => seen.push(progress)))).toBe('SUCCEEDED');
  expect(seen.slice(0, 2)).toEqual([1, 2]);
  expect(outcomeOf(await work(1, 10, ({ progress }) => progress === 1 && upstream.crash()))).toBe('UNKNOWN');
  await eventually(async () =>
    expect(textOf(await client.call('echo', { message: 'again' }))).toBe('Echo: again'),
  );

  expect(new Set(upstream.requests.map((headers) => headers['x-api-key']))).toEqual(new Set(['its-own-key']));
  expect(JSON.stringify(upstream.requests)).not.toContain(API_KEY);
});

loadTest(
  'init reads a server at a URL, and two clients of its one session each get their own progress',
  async () => {
    const upstream = await openEverything();
    const cwd = tempDir();
    const env = { MCP_AUTHORIZATION: 'Bearer its-own-key' };
    const init = await cli(['gateway', 'init', '--mcp-url', upstream.url, '--mcp-header', 'Authorization'], {
      cwd,
      env,
    });
    expect(init).toMatchObject({ code: 0 });
    const text = readFileSync(join(cwd, 'gateway.yaml'), 'utf8');
    expect(text).not.toContain('its-own-key');
    const start = async (tools) =>
      world.start(await world.configure({ ...parse(text).mcp, ...tools }), { env });

    const unmapped = await connectTo(await start());
    expect([await unmapped.names(), refusalOf(await unmapped.call('echo'))]).toEqual([[], 'TOOL_NOT_LISTED']);

    // Two new clients choose the same request ids and progress tokens.
    const name = 'trigger-long-running-operation';
    const gateway = await start({ tools: { [name]: 'pass' } });
    await Promise.all(
      [3, 5].map(async (steps) => {
        const totals = new Set();
        const onprogress = ({ total }) => totals.add(total);
        const result = await (
          await connectTo(gateway)
        ).callTool({ name, arguments: { duration: 1, steps } }, undefined, { onprogress });
        expect([textOf(result), [...totals]]).toEqual([expect.stringContaining(`Steps: ${steps}`), [steps]]);
      }),
    );
    expect(new Set(upstream.requests.map(({ authorization }) => authorization))).toEqual(
      new Set([env.MCP_AUTHORIZATION]),
    );
  },
);
