/** What one quick pass over a JSON text finds outside its strings. It means nothing unless the text is valid JSON. */
export interface Outline {
  /** How many members its objects have in all, repeats included. */
  members: number;
  depth: number;
  /** Some number has an exponent or a long run of digits, so a double may not hold it. */
  hasLargeNumber: boolean;
}

/** A double holds every integer of this many digits exactly. */
const SAFE_DIGITS = 15;

export function outlineOf(text: string): Outline {
  const outline = { members: 0, depth: 0, hasLargeNumber: false };
  let depth = 0;
  let digits = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text.charCodeAt(at);
    if (char >= 0x30 /* 0 */ && char <= 0x39 /* 9 */) {
      if (++digits > SAFE_DIGITS) outline.hasLargeNumber = true;
      continue;
    }
    if (char === 0x22 /* " */) at = endOfString(text, at);
    else if (char === 0x3a /* : */) outline.members++;
    else if (char === 0x7b /* { */ || char === 0x5b /* [ */) outline.depth = Math.max(outline.depth, ++depth);
    else if (char === 0x7d /* } */ || char === 0x5d /* ] */) depth--;
    else if (digits > 0 && (char === 0x65 /* e */ || char === 0x45) /* E */) outline.hasLargeNumber = true;
    digits = 0;
  }
  return outline;
}

/** Finds the closing quote, which is the first with an even number of backslashes before it. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(end - backslashes - 1) === 0x5c) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

/** How many members the objects in a parsed value have in all. */
export function countMembers(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  const children: unknown[] = Array.isArray(value) ? value : Object.values(value);
  let count = children === value ? 0 : children.length;
  for (const child of children) if (typeof child === 'object') count += countMembers(child);
  return count;
}
