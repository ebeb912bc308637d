import { HcpError, quoted } from './error.js';
import { copyJson } from './limits.js';

/**
 * A JSON value from a model, which may still be text. A repeated member is refused, since parsers differ on which of
 * the two counts.
 */
export function readModelJson(given: unknown): unknown {
  if (typeof given !== 'string') return copyJson(given, 'MALFORMED_TOOL_CALL');
  let value: unknown;
  try {
    value = JSON.parse(given);
  } catch (error) {
    throw new HcpError('MALFORMED_TOOL_CALL', `not JSON: ${(error as Error).message}`);
  }
  const copy = copyJson(value, 'MALFORMED_TOOL_CALL');
  const repeated = repeatedMember(given);
  if (repeated !== undefined)
    throw new HcpError('MALFORMED_TOOL_CALL', `the member ${quoted(repeated)} appears twice`);
  return copy;
}

/** Takes text that is known to be JSON. */
function repeatedMember(json: string): string | undefined {
  const objects: Set<string>[] = [];
  let lastString = '';
  for (let i = 0; i < json.length; i++) {
    if (json[i] === '{') objects.push(new Set());
    else if (json[i] === '}') objects.pop();
    else if (json[i] === '"') {
      const start = i;
      while (json[++i] !== '"') if (json[i] === '\\') i++;
      lastString = json.slice(start, i + 1);
    } else if (json[i] === ':') {
      const name = JSON.parse(lastString) as string;
      if (objects.at(-1)?.has(name)) return name;
      objects.at(-1)?.add(name);
    }
  }
  return undefined;
}
