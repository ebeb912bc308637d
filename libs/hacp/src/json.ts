import { countMembers, outlineOf } from './json-outline.js';
import { quote, Refusal } from './refusal.js';

export const MAX_DEPTH = 64;

const decoder = new TextDecoder('utf-8', { fatal: true });

/** A string (with its colon, if it names a member), a bracket or a number. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?(?:\s*:)?|[[\]{}]|-?(?:\d[\d.eE+-]*|Infinity)|NaN/g;

/**
 * `JSON.parse` for data that is signed or kept as evidence. It refuses whatever would come back different, or be
 * read differently by another parser: a repeated member, an integer that would be rounded, a number that is not finite.
 *
 * @example
 * parseJson('{"a":1}'); // { a: 1 }
 * parseJson('{"a":1,"a":2}'); // throws a Refusal with the code DUPLICATE_MEMBER
 */
export function parseJson(input: string | Uint8Array, maxDepth = MAX_DEPTH): unknown {
  const text = typeof input === 'string' ? input : decodeUtf8(input);
  return parseIfPlain(text, maxDepth) ?? parseOrRefuse(text, maxDepth);
}

/**
 * The fast path, which gives `undefined` on any doubt. `JSON.parse` keeps one of each repeated member, so no member
 * is repeated if the value has as many as the text.
 */
function parseIfPlain(text: string, maxDepth: number): unknown {
  const { members, depth, hasLargeNumber } = outlineOf(text);
  if (depth > maxDepth || hasLargeNumber) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    return countMembers(value) === members ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Reads token by token, so that it can name the first fault. */
function parseOrRefuse(text: string, maxDepth: number): unknown {
  const ambiguity = findAmbiguity(text, maxDepth);
  if (ambiguity && ambiguity.code !== 'DUPLICATE_MEMBER') throw ambiguity;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Refusal('MALFORMED_JSON', `not JSON: ${(error as Error).message}`);
  }
  if (ambiguity) throw ambiguity;
  return value;
}

export function decodeUtf8(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw new Refusal('MALFORMED_JSON', 'the text is not UTF-8');
  }
}

function findAmbiguity(text: string, maxDepth: number): Refusal | undefined {
  const open: Set<string>[] = [];
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const [token] = match;
    if (token === '{' || token === '[') {
      if (open.push(new Set()) > maxDepth) {
        return new Refusal('NESTING_TOO_DEEP', `JSON is nested more than ${maxDepth} levels deep`);
      }
    } else if (token === '}' || token === ']') {
      open.pop();
    } else if (token[0] !== '"') {
      const fault = numberFault(token);
      if (fault) return fault;
    } else if (token.endsWith(':')) {
      const name = memberName(token.slice(0, token.lastIndexOf('"') + 1));
      const seen = open.at(-1);
      if (seen?.has(name)) return new Refusal('DUPLICATE_MEMBER', `the member ${quote(name)} appears twice`);
      seen?.add(name);
    }
  }
  return undefined;
}

function memberName(literal: string): string {
  try {
    return literal.includes('\\') ? (JSON.parse(literal) as string) : literal.slice(1, -1);
  } catch {
    return literal;
  }
}

function numberFault(literal: string): Refusal | undefined {
  const value = Number(literal);
  if (literal === 'NaN' || Math.abs(value) === Infinity) {
    return new Refusal(
      'NUMBER_NOT_FINITE',
      `${quote(literal)} is not a finite number, so JSON cannot hold it`,
    );
  }
  if (Number.isSafeInteger(value) || !/^-?\d+$/.test(literal)) return undefined;
  const writtenBack = value.toExponential().replace(/\.|e.*/g, '');
  if (writtenBack.padEnd(literal.length, '0') === literal) return undefined;
  return new Refusal(
    'NUMBER_NOT_EXACT',
    `the integer ${quote(literal)} would be rounded: send it as a string`,
  );
}
