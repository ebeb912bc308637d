import { everyItem } from '#client';
import { act, story } from './cast.js';
import { eventually, launch, tempFile } from './processes.js';

export const HEADERS = {
  'content-type': 'application/hacp+json',
  'hacp-version': '0.1',
  'x-api-key': 'sub-key',
};

export async function post(url, body, headers = {}) {
  const response = await fetch(`${url}/flights/1`, {
    method: 'POST',
    headers: { ...HEADERS, ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
  return { status: response.status, headers: response.headers, ...(await response.json()) };
}

/** Runs examples/airline as a process of its own. */
export async function airline(ledger, cast, env) {
  const { key, privateKey, id } = cast.airline;
  const server = launch(process.execPath, ['examples/airline/server.js'], {
    env: {
      LEDGER_URL: ledger.url,
      LEDGER_VERIFIER_KEY: ledger.verifierKey,
      LEDGER_TOKEN: (cast.token ??= await ledger.token(['reader', 'status', 'writer'], [id])),
      KEY_FILE: tempFile(JSON.stringify({ ...key, privateKeyJwk: privateKey.export({ format: 'jwk' }) })),
      AGENTS: JSON.stringify({ 'sub-key': cast.sub.id, 'agent-key': cast.agent.id }),
      PORT: '0',
      ...env,
    },
  });
  return { ...server, url: (await server.printed(/is on (\S+)\n/))[1] };
}

export const expectLogged = (ledger, cast, answers) =>
  eventually(async () => {
    const logged = [];
    for await (const { id } of everyItem((page) =>
      ledger.client.search({ party: cast.airline.id, kind: 'receipt', ...page }),
    ))
      logged.push(id);
    expect(logged).toEqual(expect.arrayContaining(answers.map(({ receipt }) => receipt.id)));
    expect(new Set(logged).size).toBe(logged.length);
  });

export async function loadedStory(ledger) {
  const cast = await story();
  await ledger.load(cast);
  return { ...cast, book: (parameters, terms) => act(cast.child, cast.sub, parameters, terms) };
}
