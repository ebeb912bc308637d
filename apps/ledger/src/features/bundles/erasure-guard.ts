import { Unavailable } from '#api';
import { erasedEntriesOf } from '#kinds';
import type { Ledger, Snapshot } from '../../core/index.js';
import type { BundleContents } from './bundle-contents.js';
import { IndexSet } from './index-set.js';

export const erasureUnderWay = (): Unavailable =>
  new Unavailable(
    'ERASURE_UNDER_WAY',
    'records of this bundle are being erased: export it again when that is done',
  );

/** Ends an export when a later erasure takes an entry that it has yet to send. It could then be neither whole nor true. */
export class ErasureGuard {
  private readonly unsent: (index: number) => boolean;
  private readonly sent: IndexSet;
  private checked: number;

  constructor(
    private readonly ledger: Ledger,
    { size }: Snapshot,
    { authority, activity }: BundleContents,
  ) {
    this.checked = size;
    this.sent = new IndexSet(size);
    this.unsent = (index) => (authority.has(index) || activity.has(index)) && !this.sent.has(index);
  }

  /** Call it after lines are read and before they are sent, with the entries of which nothing is read after them. */
  async pass(indexes: readonly number[] = []): Promise<void> {
    this.checked = await this.ledger.read(async ({ snapshot }) => {
      for (const at of await snapshot.erasures.indexes(this.checked))
        if (erasedEntriesOf(await snapshot.erasure(at)).some(({ index }) => this.unsent(index)))
          throw erasureUnderWay();
      return snapshot.size;
    });
    for (const index of indexes) this.sent.add(index);
  }
}
