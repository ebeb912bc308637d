import {
  applyKeyChange,
  Groups,
  isKeyRegistration,
  keyStateOf,
  type Entry,
  type KeyChange,
  type KeyState,
} from '#rules';

/** Keys, and what has happened to them. Their entries may come in any order, and more than once. */
export class KeyRing {
  private readonly keys = new Map<string, KeyState>();
  private readonly changes = new Groups<string, KeyChange>();

  entry(entry: Entry): void {
    if (isKeyRegistration(entry)) this.keys.set(entry.record.verificationMethod, keyStateOf(entry.record));
    if (entry.kind === 'key-change') this.changes.add(entry.record.verificationMethod, entry.record);
  }

  /** As it was registered. */
  get(verificationMethod: string): KeyState | undefined {
    return this.keys.get(verificationMethod);
  }

  all(): KeyState[] {
    return [...this.keys].map(([id, key]) => this.changes.of(id).reduce(applyKeyChange, key));
  }
}
