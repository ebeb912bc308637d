import { applyKeyChange, Groups, type Entry, type KeyChange, type KeyRecord, type KeyState } from '#rules';

/** Keys, and what has happened to them. Their entries may come in any order, and more than once. */
export class KeyRing {
  private readonly keys = new Map<string, KeyRecord>();
  private readonly changes = new Groups<string, KeyChange>();

  entry({ kind, record }: Entry): void {
    if (kind === 'key') this.keys.set(record.verificationMethod, record);
    if (kind === 'key-change') this.changes.add(record.verificationMethod, record);
  }

  all(): KeyState[] {
    return [...this.keys].map(([id, key]) => this.changes.of(id).reduce(applyKeyChange, key));
  }
}
