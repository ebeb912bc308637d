import { canonicalJson, isObject, sameJson } from './canonical.js';

type Members = Record<string, unknown>;

/** Whether the child keeps every constraint of its parent, at the same or a tighter value. It may add more. */
export function narrows(child: Members, parent: Members): boolean {
  return Object.entries(parent).every(
    ([key, limit]) => Object.hasOwn(child, key) && isNarrower(key, child[key], limit),
  );
}

function isNarrower(key: string, value: unknown, limit: unknown): boolean {
  if (key === 'maxAmount') {
    return (
      isObject(value) &&
      isObject(limit) &&
      value.currency === limit.currency &&
      Number(value.value) <= Number(limit.value)
    );
  }
  if (key === 'notAfter') return Date.parse(String(value)) <= Date.parse(String(limit));
  if (Array.isArray(limit)) return isAmong(value, limit);
  if (typeof value === 'number' && typeof limit === 'number') return value <= limit;
  return sameJson(value, limit);
}

/** Whether a value is one of the entries, or a list of them. */
function isAmong(value: unknown, entries: unknown[]): boolean {
  const allowed = new Set(entries.map(canonicalJson));
  return (Array.isArray(value) ? value : [value]).every((item) => allowed.has(canonicalJson(item)));
}
