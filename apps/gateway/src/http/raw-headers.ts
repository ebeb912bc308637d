// Node.js gives raw headers as one list: a name, its value, the next name, and so on.

/** `names` are in lower case. */
export const without = (raw: string[], names: string[]): string[] =>
  raw.filter((_, i) => !names.includes(raw[i - (i % 2)]?.toLowerCase() ?? ''));

/** The bytes of a message up to its body. */
export const headOf = (firstLine: string, raw: string[]): Buffer =>
  Buffer.from(
    `${firstLine}\r\n${raw.map((text, i) => text + (i % 2 ? '\r\n' : ': ')).join('')}\r\n`,
    'latin1',
  );
