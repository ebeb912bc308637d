import { proofOf, signerOf, type SignedRecord } from '#hacp';
import { Groups, isKeyRegistration, viewOfParties, type Entry, type LinkEntry, type MaySee } from '#rules';
import { BundleFacts } from './bundle-facts.js';

/** The first entries of a log, actions apart, as one reader could see them when the log ended there. */
export class LogPrefix {
  /** Includes what is hidden from the reader. */
  readonly facts = new BundleFacts();
  readonly maySee: MaySee;
  private readonly byIndex = new Map<number, Entry>();
  private readonly shownLinks = new Map<string, LinkEntry>();
  private readonly keyHistories = new Groups<string, Entry>();
  private readonly keyIdsOf = new Groups<string, string>();

  constructor(entries: readonly Entry[], parties?: readonly string[]) {
    for (const entry of entries) {
      this.facts.add(entry);
      this.byIndex.set(entry.index, entry);
      if (isKeyRegistration(entry))
        this.keyIdsOf.add(entry.record.controller, entry.record.verificationMethod);
      if (isKeyRegistration(entry) || entry.kind === 'key-change' || entry.kind === 'key-sparing')
        this.keyHistories.add(entry.record.verificationMethod, entry);
    }
    const keys = entries.flatMap(({ kind, record }) => (kind === 'key' ? record : []));
    this.maySee = parties ? viewOfParties(parties, this.facts.links, keys) : () => true;
    for (const [id, link] of this.facts.links) if (this.maySee(link.entry)) this.shownLinks.set(id, link);
  }

  /** A Decision or Mandate that the reader may see. */
  readonly find = (id: string): LinkEntry | undefined => this.shownLinks.get(id);

  at(index: number): Entry | undefined {
    return this.byIndex.get(index);
  }

  /** The registrations and changes of the key that signed a record, and of its signer's other keys. */
  keyHistoriesOf(record: SignedRecord): Entry[] {
    const ids = new Set([proofOf(record).verificationMethod, ...this.keyIdsOf.of(signerOf(record))]);
    return [...ids].flatMap((id) => this.keyHistories.of(id));
  }
}
