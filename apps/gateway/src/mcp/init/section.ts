import { Refusal } from '#hacp';
import { headerName } from '../../config/fields.js';
import { remark, scalar } from '../../config/write-yaml.js';
import { ServerUrl, ToolName } from '../config.js';
import type { UpstreamAddress } from '../upstream/address.js';
import type { DeclaredTool, ToolList } from '../upstream/tool-list.js';

/** `env` and `headers` are names. Their values are often secrets, so they come from variables, and the file names those. */
export type McpSource =
  { command: string[]; cwd?: string; env?: string[] } | { url: string; headers?: string[] };

const AGENT = `  ## For a client that knows nothing of HACP: the gateway signs as this agent, and asks this person for authority.
  # agent:
  #   keyFile: agent.key.json
  #   principal: 'did:web:acme.example:users:alice'
  #   approvals: 'http://localhost:8471'
  #   token: '\${AGENT_TOKEN}'`;

const TOOLS = `  ## A tool that is not listed is hidden and refused. To list one, take the "# " off its line. Each call then needs a
  ## person's authority, unless you write pass in place of the braces. For limits to count something, add
  ## amount: { value: /ARGUMENT, currency: USD } or quantity: /ARGUMENT.
  ## The descriptions are the server's own words, and nothing has checked them.
  tools:`;

/** The `mcp` section of a new config, as YAML text, with every tool refused. */
export async function mcpSection(source: McpSource, variables: NodeJS.ProcessEnv = {}): Promise<string> {
  const address = addressOf(source, variables);
  // The SDK is slow to load, and the other commands do not need it.
  const { listTools } = await import('./list-tools.js');
  return sectionFor(source, await listTools(address));
}

export function sectionFor(source: McpSource, list: ToolList): string {
  const tools = [...list.values()];
  const canBeListed = ({ tool }: DeclaredTool) => ToolName.safeParse(tool.name).success;
  return [
    '## docs/gateway-mcp.md describes this section.',
    'mcp:',
    ...sourceLines(source),
    '',
    AGENT,
    '',
    TOOLS,
    ...tools.flatMap((each) =>
      canBeListed(each) ? toolLines(each) : `    ## This name cannot be listed: ${remark(each.tool.name)}`,
    ),
    '',
    '  ## A tool whose schema or description changes is refused, until its new fingerprint is put here.',
    '  fingerprints:',
    ...tools.filter(canBeListed).map(({ tool, fingerprint }) => `    ${scalar(tool.name)}: ${fingerprint}`),
    '',
  ].join('\n');
}

const variableFor = (header: string): string => `MCP_${header.toUpperCase().replace(/\W/g, '_')}`;

function addressOf(source: McpSource, variables: NodeJS.ProcessEnv): UpstreamAddress {
  const valueOf = (flag: string, variable: string): string => {
    const value = /^[A-Za-z_]\w*$/.test(variable) ? variables[variable] : undefined;
    if (!value)
      throw new Refusal(
        'WRONG_CALL',
        `${flag}: give only a name, and put its value in the variable ${/^\w+$/.test(variable) ? variable : 'of that name'}`,
      );
    return value;
  };
  if ('command' in source)
    return {
      ...source,
      env: Object.fromEntries((source.env ?? []).map((name) => [name, valueOf('--mcp-env', name)])),
    };
  const { url, headers = [] } = source;
  const [issue] = ServerUrl.safeParse(url).error?.issues ?? [];
  if (issue) throw new Refusal('WRONG_CALL', `--mcp-url: ${issue.message}`);
  if (!headerName.array().safeParse(headers).success)
    throw new Refusal('WRONG_CALL', "--mcp-header: give only the header's name");
  return {
    url,
    headers: Object.fromEntries(headers.map((name) => [name, valueOf('--mcp-header', variableFor(name))])),
  };
}

function sourceLines(source: McpSource): string[] {
  const map = (key: string, names: string[] = [], variableOf = (name: string) => name) =>
    names.length === 0
      ? []
      : [`  ${key}:`, ...[...new Set(names)].map((name) => `    ${scalar(name)}: '\${${variableOf(name)}}'`)];
  if ('url' in source)
    return [`  url: ${scalar(source.url)}`, ...map('headers', source.headers, variableFor)];
  return [
    `  command: [${source.command.map(scalar).join(', ')}]`,
    ...(source.cwd === undefined ? [] : [`  cwd: ${scalar(source.cwd)}`]),
    ...map('env', source.env),
  ];
}

/** The server's text follows two #, so it is still a comment once a tool's own line has been uncommented. */
function toolLines({ tool: { name, description, inputSchema } }: DeclaredTool): string[] {
  const names = Object.keys(inputSchema.properties ?? {});
  return [
    ...(description ? [`    ## ${remark(description)}`] : []),
    ...(names.length > 0 ? [`    ## Arguments: ${remark(names.join(', '))}`] : []),
    `    # ${scalar(name)}: { action: ${scalar(name)} }`,
  ];
}
