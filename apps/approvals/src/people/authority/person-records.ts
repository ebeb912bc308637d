import type { FindingItem, LoggedRecord, Page } from '#api';
import type { LedgerClient, PageOptions } from '#client';
import type { RecordQuery } from '#evidence';
import {
  isValidlyDelegated,
  MAX_CHAIN_LENGTH,
  type Decision,
  type Mandate,
  type Receipt,
  type SignedRecord,
} from '#hacp';
import { isWhole, linkOf, walkChain, type KeyState } from '#rules';

/** How many of the ledger's pages one search may read. Anyone can fill them with records that name a person. */
const MAX_PAGES = 5;

type Query = Omit<RecordQuery, 'principal'> & PageOptions & { order?: 'asc' | 'desc' };
export type Logged<T> = Omit<LoggedRecord, 'record'> & { record: T };

export const positionOf = ({ index, leaf }: Logged<unknown>) => ({ index, recordedAt: leaf.recordedAt });

/** The ledger's records in one person's name, for the time of one call. The client checks the proof of each. */
export class PersonRecords {
  private readonly mandates = new Map<string, Promise<Logged<Mandate> | undefined>>();
  private readonly keys = new Map<string, Promise<KeyState>>();

  constructor(
    readonly ledger: LedgerClient,
    private readonly person: string,
  ) {}

  search<T extends SignedRecord>(query: Query): Promise<Page<Logged<T>>> {
    return this.ledger.search({ ...query, principal: this.person }) as Promise<Page<Logged<T>>>;
  }

  /** A stranger's Decision is found too if it names the person as its organization, and is left out here. */
  async decisions(query: Query): Promise<Page<Decision>> {
    const { items, next } = await this.search<Decision>({ ...query, kind: 'decision' });
    const all = items.map(({ record }) => record);
    return { items: all.filter(({ principal }) => principal.id === this.person), next };
  }

  /** The Mandate with this id, if it is validly delegated from the Decision. */
  async validMandate(id: string, decision: Decision): Promise<Logged<Mandate> | undefined> {
    const found = new Map<string, Mandate>();
    for (
      let ref: string | undefined = id, depth = 0;
      ref !== undefined && depth < MAX_CHAIN_LENGTH;
      depth++
    ) {
      const mandate: Mandate | undefined = (await this.mandate(ref))?.record;
      if (mandate) found.set(ref, mandate);
      ref = mandate?.parentMandateRef;
    }
    const isValid = validAmong([...found.values()], decision).some((mandate) => mandate.id === id);
    return isValid ? this.mandate(id) : undefined;
  }

  /** The newest of the ledger's open findings under a Decision. */
  async openFindings({ id: decision }: Decision, limit: number): Promise<FindingItem[]> {
    const query = { principal: this.person, decision, state: 'open', order: 'desc', limit } as const;
    return (await this.ledger.findings(query)).items;
  }

  /** The key that signed a Receipt. */
  keyOf({ proof: { verificationMethod } }: Receipt): Promise<KeyState> {
    const key = this.keys.get(verificationMethod) ?? this.ledger.key(verificationMethod);
    this.keys.set(verificationMethod, key);
    return key;
  }

  private mandate(id: string): Promise<Logged<Mandate> | undefined> {
    const found =
      this.mandates.get(id) ??
      this.search<Mandate>({ id, kind: 'mandate', limit: 1 }).then(({ items }) => items[0]);
    this.mandates.set(id, found);
    return found;
  }
}

/** The Mandates that are validly delegated from a Decision. Anyone can sign one that only says so. */
export function validAmong(mandates: readonly Mandate[], decision: Decision): Mandate[] {
  const links = new Map([decision, ...mandates].map((record) => [record.id, { ...linkOf(record), record }]));
  return mandates.filter(({ id }) => {
    const chain = walkChain(id, (ref) => links.get(ref));
    const records = chain.mandates.map(({ record }) => record as Mandate);
    return isWhole(chain) && isValidlyDelegated(decision, records);
  });
}

/** Reads on past pages of which nothing is kept. After `MAX_PAGES` it gives an empty page that has a `next`. */
export async function firstPageWithItems<T>(
  cursor: string | undefined,
  read: (cursor?: string) => Promise<Page<T>>,
): Promise<Page<T>> {
  let page = await read(cursor);
  for (let pages = 1; page.items.length === 0 && page.next !== null && pages < MAX_PAGES; pages++)
    page = await read(page.next);
  return page;
}
