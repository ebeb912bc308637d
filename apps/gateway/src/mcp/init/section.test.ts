import { parse } from 'yaml';
import { digestOf } from '#hacp';
import { Variables } from '#config-file';
import { McpConfig } from '../config.js';
import { mcpSection, sectionFor } from './section.js';

const HOSTILE = [
  'x\n    evil: pass',
  'x\r    evil: pass',
  'x\u0085evil\u2028: pass',
  '${LEDGER_TOKEN}',
  '\u001b[2J\u202e',
  '\'"#: {',
  '\ud800',
];

function load(text) {
  const { value } = new Variables(parse(text), {}, (_, why) => {
    throw new Error(why);
  });
  return McpConfig.parse(value.mcp);
}

test("a server's text stays text, and every tool is refused until its line is uncommented", () => {
  const names = ['plain', 'true', '123', 'a/b:c', '-', 'a:'];
  const tools = [...names, ...HOSTILE, '__proto__', '..'].map((name) => ({
    name,
    description: HOSTILE.join(' '),
    inputSchema: { type: 'object', properties: Object.fromEntries(HOSTILE.map((each) => [each, {}])) },
  }));
  const command = ['node', 'a, b]', '${HOME}', 'true', '7', '', 'x\ny'];
  const text = sectionFor(
    { command },
    new Map(tools.map((tool) => [tool.name, { tool, fingerprint: digestOf(tool) }])),
  );
  expect(text.replaceAll('\n', '')).not.toMatch(/\p{C}/u);
  const config = load(text);
  expect([config.command, config.tools, Object.keys(config.fingerprints).sort()]).toEqual([
    command,
    {},
    names.toSorted(),
  ]);

  const mapped = load(text.replace(/^ {4}# /gm, '    '));
  expect(mapped.tools).toEqual(
    Object.fromEntries(names.map((name) => [name, { action: name, isError: 'UNKNOWN' }])),
  );
});

test.each([
  [{ command: ['./no-such-program'] }, /cannot read the MCP server's tools: spawn .* ENOENT/],
  [
    { command: [process.execPath, '-e', 'console.error("set API_KEY first")'] },
    /It wrote: set API_KEY first/,
  ],
  [{ command: ['node'], env: ['API_KEY'] }, /--mcp-env: .* variable API_KEY$/],
  [{ command: ['node'], env: ['API_KEY=secret'] }, /--mcp-env: .* variable of that name$/],
  [{ url: 'http://me:secret@127.0.0.1/mcp' }, /--mcp-url: put the login in headers/],
  [{ url: 'http://127.0.0.1/mcp', headers: ['Authorization: secret'] }, /--mcp-header: give only/],
])('%j is refused with its cause', (source, message) => expect(mcpSection(source)).rejects.toThrow(message));
