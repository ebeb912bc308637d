import { gunzipIfPacked, splitLines } from '#evidence';
import { decodeUtf8, isObject, parseJson } from '#hacp';
import { about, openInput } from './input.js';

const MAX_BYTES = 1024 * 1024;

/** The signed note in a file that is one, or that is JSON with a `checkpoint`, or that starts with such a line, as a bundle does. */
export async function readCheckpoint(path: string): Promise<string | undefined> {
  const lines: string[] = [];
  let room = MAX_BYTES;
  for await (const some of splitLines(gunzipIfPacked((await openInput(path)).chunks), MAX_BYTES)) {
    for (const { bytes } of some) {
      if (!bytes || (room -= bytes.length) < 0) return undefined;
      const line = about(path, () => decodeUtf8(bytes)).trim();
      if (lines.push(line) === 1 && /^\{.*\}$/.test(line)) return checkpointIn(path, line);
    }
  }
  if (lines[0]?.startsWith('{')) return checkpointIn(path, lines.join(''));
  // The lines come without the note's empty one, which belongs before its first signature.
  return lines.length > 0 ? `${lines.join('\n').replace('\n— ', '\n\n— ')}\n` : undefined;
}

function checkpointIn(path: string, json: string): string | undefined {
  const value = about(path, () => parseJson(json));
  return isObject(value) && typeof value.checkpoint === 'string' ? value.checkpoint : undefined;
}
