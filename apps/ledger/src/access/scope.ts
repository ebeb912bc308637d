import { isExtensionType } from '#hacp';
import { decisionIdOf, groupBy, owners, unique } from '#rules';
import type { LookupKey } from '#storage';
import {
  Delegations,
  keyFromText,
  keyText,
  lookupText,
  possiblyVisibleTo,
  type EntryRow,
  type Filter,
  type IndexedLink,
  type Snapshot,
} from '../core/index.js';

/** What one reader may see of one snapshot. */
export interface Scope {
  /** Narrows a search to entries that might be visible. Only `visible` decides. */
  readonly candidates: Filter[];
  visible(rows: readonly EntryRow[]): Promise<EntryRow[]>;
}

export async function scopeOf(snapshot: Snapshot, parties?: readonly string[]): Promise<Scope> {
  if (!parties) return { candidates: [], visible: (rows) => Promise.resolve([...rows]) };
  const keys = await snapshot.facts.keysBy('controller', parties);
  const audiences = [...keys.values()].flatMap(({ state }) => state.audiences ?? []);
  return new PartyScope(snapshot, parties, [...parties, ...audiences]);
}

/**
 * Parties read what they signed, the extension records about their envelopes, everything under a Decision whose
 * principal or organization they are, and the chain above a validly delegated Mandate that names them. Nothing that they
 * write themselves widens this.
 */
class PartyScope implements Scope {
  readonly candidates: Filter[];
  private readonly signers: Set<string>;
  /** Indexes of the links that are known to lie on a chain that was validly delegated to the parties. */
  private readonly granted = new Set<number>();

  constructor(
    private readonly snapshot: Snapshot,
    private readonly parties: readonly string[],
    private readonly audiences: readonly string[],
  ) {
    this.signers = new Set(parties.map(lookupText));
    this.candidates = [possiblyVisibleTo(parties, audiences)];
  }

  async visible(rows: readonly EntryRow[]): Promise<EntryRow[]> {
    const { facts } = this.snapshot;
    const receipts = rows.filter(({ kind }) => kind === 'receipt').map(({ idx }) => idx);
    const aliases = receipts.length > 0 ? await (await this.snapshot.search()).aliasesOf(receipts) : [];
    const aliasesOf = groupBy(aliases, ({ receipt }) => receipt);
    const envelopeOf = await this.envelopesOfExtensions(rows);
    const refsOf = (row: EntryRow) =>
      [row, ...envelopeOf(row), ...aliasesOf.of(row.idx)].flatMap(({ ref }) => (ref ? [ref] : []));
    const named = await facts.linksBy('id', rows.flatMap(refsOf));
    const links = new Map(named.map((link) => [lookupText(link.id), link]));
    const decisions = await facts.links(named.map(decisionIdOf));

    const isOwned = (ref: LookupKey): boolean => {
      const link = links.get(keyText(ref));
      const decision = link && decisions.get(decisionIdOf(link));
      return decision?.kind === 'decision' && owners(decision).some((owner) => this.parties.includes(owner));
    };
    const isSigned = ({ signer }: EntryRow) => signer !== null && this.signers.has(keyText(signer));
    const isTheirs = (row: EntryRow) =>
      isSigned(row) || envelopeOf(row).some(isSigned) || refsOf(row).some(isOwned);
    const others = new Set(rows.filter((row) => !isTheirs(row)).map(({ idx }) => idx));
    await this.findGrants(named.filter(({ index }) => others.has(index) && !this.granted.has(index)));
    return rows.filter(({ idx }) => !others.has(idx) || this.granted.has(idx));
  }

  /** Gives a function from an extension record to its envelope, as a list of one or none. */
  private async envelopesOfExtensions(rows: readonly EntryRow[]): Promise<(row: EntryRow) => EntryRow[]> {
    const digestsIn = ({ kind, action }: EntryRow) =>
      action && isExtensionType(kind) ? [keyText(action)] : [];
    const digests = unique(rows.flatMap(digestsIn)).map(keyFromText);
    const named = digests.length > 0 ? await (await this.snapshot.search()).lookUp('digest', digests) : [];
    const envelopes = groupBy(
      named.filter(({ kind }) => kind === 'action-envelope'),
      ({ digest }) => keyText(digest),
    );
    return (row) => digestsIn(row).flatMap((digest) => envelopes.of(digest));
  }

  private async findGrants(links: readonly IndexedLink[]): Promise<void> {
    // A receiver asks for one Mandate that names it before each action, and should not wait for the search projection.
    if (links.length === 1) {
      for await (const { mandate, indexes } of new Delegations(this.snapshot).among(links))
        if (
          this.parties.includes(mandate.subject) ||
          mandate.audience.some((name) => this.audiences.includes(name))
        )
          for (const index of indexes) this.granted.add(index);
    }
    const open = links.map(({ index }) => index).filter((index) => !this.granted.has(index));
    if (open.length === 0) return;
    const search = await this.snapshot.search();
    for (const index of await search.grantedTo('subject', this.parties, open)) this.granted.add(index);
    for (const index of await search.grantedTo('audience', this.audiences, open)) this.granted.add(index);
  }
}
