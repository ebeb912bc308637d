import { quote, Refusal } from '#hacp';
import { applyKeyChange, Groups, isKeyRegistration, keyStateOf, type Entry, type KeyState } from '#rules';

/** The keys in a bundle, and what has happened to them. Give it the entries in log order. */
export class BundleKeys {
  private readonly logged = new Map<string, KeyState>();
  private readonly holders = new Set<string>();
  private readonly changes = new Groups<string, Entry & { kind: 'key-change' }>();
  private readonly spared = new Set<string>();
  private readonly pinned?: Map<string, KeyState>;

  /** With `pinnedKeys`, the ledger's registry does not say whose a key is. It can still end one, or limit it as personal. */
  constructor(pinnedKeys?: readonly KeyState[]) {
    this.pinned = pinnedKeys && new Map(pinnedKeys.map((key) => [key.verificationMethod, key]));
  }

  add(entry: Entry): void {
    if (entry.kind === 'key-change') this.changes.add(entry.record.verificationMethod, entry);
    if (entry.kind === 'key-sparing') this.spared.add(entry.record.verificationMethod);
    if (!isKeyRegistration(entry)) return;
    const { verificationMethod: id, controller } = entry.record;
    if (this.logged.has(id)) throw new Refusal('ID_CONFLICT', `${quote(id)} appears twice`);
    this.logged.set(id, keyStateOf(entry.record));
    this.holders.add(controller);
  }

  /** The key that signatures are judged by, as it stood before the entry at an index. */
  trusted(id: string, before = Infinity): KeyState | undefined {
    const key = (this.pinned ?? this.logged).get(id);
    if (!key) return undefined;
    const isLimited = !key.personal && this.logged.get(id)?.personal;
    return this.withChanges(isLimited ? { ...key, personal: true } : key, before);
  }

  /** A key as the ledger has it, whatever is pinned. */
  registered(id: string): KeyState | undefined {
    const key = this.logged.get(id);
    return key && this.withChanges(key, Infinity);
  }

  hasKeyOf(party: string): boolean {
    return this.holders.has(party);
  }

  /** Throws if a key still stands, unspared, although the key that vouched for it is compromised. Call it after the last entry. */
  checkCascades(): void {
    const isCompromised = new Set(
      [...this.changes].flatMap(([id, all]) =>
        all.some(({ record }) => record.change === 'compromised') ? id : [],
      ),
    );
    for (const [id, { vouchedBy }] of this.logged)
      if (
        vouchedBy !== undefined &&
        isCompromised.has(vouchedBy) &&
        !isCompromised.has(id) &&
        !this.spared.has(id)
      )
        throw new Refusal(
          'BUNDLE_INCOMPLETE',
          `the compromised key ${quote(vouchedBy)} vouched for ${quote(id)}, and no entry compromises or spares that one`,
        );
  }

  private withChanges(key: KeyState, before: number): KeyState {
    const changes = this.changes.of(key.verificationMethod).filter(({ index }) => index < before);
    return changes.map(({ record }) => record).reduce(applyKeyChange, key);
  }
}
