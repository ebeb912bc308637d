import { createReadStream } from 'node:fs';
import { parse, YAMLError } from 'yaml';
import { whyUnreachable } from '#client';
import { decodeUtf8, Refusal } from '#hacp';
import { syntaxFault, withLineFeeds } from '#config-file';

const MAX_BYTES = 32 * 1024 * 1024;
const FETCH_MS = 30_000;

export const urlIn = (source: string): URL | undefined =>
  (/^https?:\/\//i.test(source) && URL.parse(source)) || undefined;

/** JSON or YAML, from a file or a URL. */
export async function readDocument(source: string): Promise<unknown> {
  const url = urlIn(source);
  const name = url ? url.origin + url.pathname : source;
  const cannotRead = (why: string) => new Refusal('CANNOT_READ', `cannot read ${name}: ${why}`);
  if (url?.username) throw cannotRead('a URL with a login is not fetched. Save the document as a file');
  try {
    return parseText(decodeUtf8(await bytesOf(url ? await download(url) : createReadStream(source))));
  } catch (error) {
    const { code, message, cause } = error as NodeJS.ErrnoException;
    if (url && cause && !(cause instanceof YAMLError)) throw cannotRead(whyUnreachable(url, error));
    throw cannotRead(
      code === 'ENOENT' ? 'there is no such file' : code === 'EISDIR' ? 'it is a folder' : message,
    );
  }
}

async function download(url: URL): Promise<AsyncIterable<Uint8Array>> {
  const { ok, status, body } = await fetch(url, { signal: AbortSignal.timeout(FETCH_MS) });
  if (!ok || !body) throw new Error(`the answer is HTTP ${status}`);
  return body;
}

async function bytesOf(stream: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of stream) {
    if ((length += chunk.length) > MAX_BYTES) throw new Error(`it is over ${MAX_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** JSON is YAML too, but its own parser is a hundred times as fast. */
function parseText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return parseYaml(withLineFeeds(text));
  }
}

function parseYaml(text: string): unknown {
  try {
    return parse(text, { merge: true, uniqueKeys: false, logLevel: 'error' });
  } catch (error) {
    if (!(error instanceof YAMLError)) throw error;
    const line = error.linePos?.[0].line ?? 1;
    throw new SyntaxError(`line ${line} is ${syntaxFault(text, line, error.code)}`, { cause: error });
  }
}
