/** Lists of values by key, each in the order added. */
export class Groups<K, V> extends Map<K, V[]> {
  add(key: K, value: V): void {
    const group = this.get(key);
    if (group) group.push(value);
    else this.set(key, [value]);
  }

  of(key: K): V[] {
    return this.get(key) ?? [];
  }
}

export function groupBy<K, V>(values: Iterable<V>, keyOf: (value: V) => K): Groups<K, V> {
  const groups = new Groups<K, V>();
  for (const value of values) groups.add(keyOf(value), value);
  return groups;
}

export const unique = <T>(values: Iterable<T>): T[] => [...new Set(values)];
