/** A value in the terms, with its JSON Pointer and the object or list that holds it. */
export interface Place {
  path: string;
  value: unknown;
  parent?: unknown;
}

const hasMembers = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** Follows an RFC 6901 pointer through own members only. */
export function placeAt(root: unknown, path: string): Place | undefined {
  if (!path.startsWith('/') || /~(?![01])/.test(path)) return undefined;
  let place: Place = { path, value: root };
  for (const step of path.slice(1).split('/')) {
    const [name, parent] = [step.replace(/~1/g, '/').replace(/~0/g, '~'), place.value];
    if (!hasMembers(parent) || !Object.prototype.propertyIsEnumerable.call(parent, name)) return undefined;
    place = { path, value: parent[name], parent };
  }
  return place;
}

export const partsOf = ({ path, value: parent }: Place): Place[] =>
  Object.entries(hasMembers(parent) ? parent : {}).map(([name, value]) => ({
    path: `${path}/${name.replace(/~/g, '~0').replace(/\//g, '~1')}`,
    value,
    parent,
  }));

export function leavesOf(place: Place): Place[] {
  const parts = partsOf(place);
  return parts.length === 0 ? [place] : parts.flatMap(leavesOf);
}

export const isAtOrUnder = (path: string, above: string): boolean =>
  path === above || path.startsWith(`${above}/`);
