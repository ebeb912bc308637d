import type { Page } from '#api';
import { trustIn } from '#client';
import { InboxClient } from '#inbox';
import { loadIdentity, type Identity, type KeyFileOptions } from '../key-file.js';
import type { OutputOptions } from '../output.js';
import { rotationStoreOf } from '../rotation-file.js';

export interface InboxOptions extends KeyFileOptions, OutputOptions {
  approvals: string;
  key?: string;
}

/** Whoever holds the key file, and their inbox. */
export interface Person {
  identity: Identity;
  inbox: InboxClient;
  /** Whether the ledger's key is known, so that what the service says it has logged is proved. */
  isPinned: boolean;
}

export async function personOf(options: InboxOptions): Promise<Person> {
  const identity = await loadIdentity(options);
  const trust = options.key === undefined ? undefined : trustIn(options.key);
  const inbox = new InboxClient({
    url: options.approvals,
    person: identity.controller,
    signer: identity,
    trust,
    rotations: rotationStoreOf(),
  });
  return { identity, inbox, isPinned: trust !== undefined };
}

/** A service could go on giving a next page for ever. */
const MAX_PAGES = 100;

/** Reads pages until it has `wanted` items. `next` says where to go on, if there may be more. */
export async function pagesOf<T>(
  fetchPage: (cursor?: string) => Promise<Page<T>>,
  { cursor, wanted = Infinity }: { cursor?: string; wanted?: number } = {},
): Promise<Page<T>> {
  let { items, next } = await fetchPage(cursor);
  for (let pages = 1; next !== null && items.length < wanted && pages < MAX_PAGES; pages++) {
    const page = await fetchPage(next);
    [items, next] = [items.concat(page.items), page.next];
  }
  return { items, next };
}
