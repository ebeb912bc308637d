import { Refusal } from '#hacp';
import { baseUrl, identity } from '../config/fields.js';
import { Audience, Principal } from '../config/schema.js';
import { scalar } from '../config/write-yaml.js';
import { OpenApi } from './openapi.js';
import { readDocument, urlIn } from './read-document.js';
import { routeLines } from './route-lines.js';

export interface Scaffold {
  audience: string;
  /** Relative to the config. */
  keyFile: string;
  store: string;
  principals: string[];
  /** The first agent that may call. */
  agent?: string;
}

/** The part of a new config that is the same for an API and for an MCP server. */
export function headSection({ audience, keyFile, store, principals, agent }: Scaffold): string {
  for (const [flag, schema, values] of [
    ['--audience', Audience, [audience]],
    ['--principal', Principal, principals],
    ['--agent', identity, agent === undefined ? [] : [agent]],
  ] as const) {
    const [issue] = schema.array().safeParse(values).error?.issues ?? [];
    if (issue) throw new Refusal('WRONG_CALL', `${flag}: ${issue.message}`);
  }
  const trusted = principals.map((each) => `- ${scalar(each)}`);
  return `## The HACP gateway's config. docs/gateway.md describes every key.
## \${NAME} stands for an environment variable, and paths are relative to this file.

## This service, as Mandates name it. An action's target starts with it.
audience: ${scalar(audience)}
keyFile: ${scalar(keyFile)}
## Spent nonces, results, and records on their way to the ledger. Replicas share a postgres:// URL.
store: ${scalar(store)}
## With observe, everything is forwarded unchanged, and what would be refused is logged.
mode: enforce

## Whose Decisions count. A final * matches any ending. Never include an agent, which could then sign its own.
trust:
  principals:
    ${trusted.join('\n    ') || "# - 'did:web:acme.example:users:*'"}

## Who may call, with Authorization: Bearer.
authenticate:
  apiKeys:
    ${agent === undefined ? '# ' : ''}'\${AGENT_API_KEY}': ${scalar(agent ?? 'did:web:acme.example:agents:buyer')}
  # jwt: { issuer: 'https://login.acme.example', audience: gateway, claim: sub }
`;
}

/** The routes of an OpenAPI document, none of them listed yet. */
export async function routesSection(source: string, upstream?: string): Promise<string> {
  if (upstream !== undefined && !baseUrl.safeParse(upstream).success)
    throw new Refusal('WRONG_CALL', '--upstream: expected an http(s) URL with no login, query or fragment');
  const api = new OpenApi(await readDocument(source));
  const operations = [...api.operations()];
  if (operations.length === 0)
    throw new Refusal('CANNOT_READ', 'the OpenAPI document has no operation under paths');
  const server = upstream ?? api.server(urlIn(source));
  if (!server)
    throw new Refusal(
      'WRONG_CALL',
      "the OpenAPI document does not give the API's address: add --upstream URL",
    );
  return `## The API. Let nothing but the gateway reach it.
upstream: ${scalar(server)}

## A route that is not listed is refused. To list one, take the first "# " off each of its lines.
## Its action is the type that Decisions give as their intent.
## Lines with amount and quantity are guesses: check each against the API before you take its "## " off.
## Until they are mapped, an action under a limit on them is denied.
routes:${routeLines(operations).join('\n')}
`;
}
