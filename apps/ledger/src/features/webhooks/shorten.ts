const LIST_ITEMS = 16;
/** At the last of these, a finding or a feed item takes under 16 kB whatever characters it holds. */
const TEXT_LENGTHS = [4096, 512, 64];

/**
 * An item as JSON of at most `maxBytes`. A larger one has its long texts and lists cut, and gains `truncated: true`,
 * since one message that is too large for its receiver would hold up those behind it for good.
 */
export function jsonWithin(item: object, maxBytes: number): string {
  let json = JSON.stringify(item);
  for (const length of TEXT_LENGTHS) {
    if (Buffer.byteLength(json) <= maxBytes) break;
    json = JSON.stringify({ ...item, truncated: true }, (_, value: unknown) => {
      if (Array.isArray(value)) return value.slice(0, LIST_ITEMS) as unknown[];
      if (typeof value !== 'string' || value.length <= length) return value;
      return `${value.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…`;
    });
  }
  return json;
}
