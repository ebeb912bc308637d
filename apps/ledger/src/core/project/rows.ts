import { concat } from '#bytes';
import { canonicalJson, digestOfBytes } from '#hacp';
import { definitionOf } from '#kinds';
import {
  chainRefOf,
  claimedTimeOf,
  decisionIdOf,
  idOf,
  partyOf,
  signerTargetsOf,
  targetOf,
  type FeedItem,
  type Link,
} from '#rules';
import type { LookupKey, MentionRole } from '#storage';
import type { Hash } from '#tlog';
import { isErased, type ExcusedEvent } from '../format/erased.js';
import type { StoredEvent } from '../format/event.js';
import type { CoreRows } from '../read-model/core-tables.js';
import { erasedEntryRow, erasedIdRows } from '../read-model/erased-rows.js';
import { lookupKey, OPERATOR, supersessionOf } from '../read-model/lookup-key.js';

/** As much of an event as its rows are made from. The sequencer knows `recordDigest`, which saves hashing again. */
export type ProjectedEvent = Pick<StoredEvent, 'entry' | 'recordJson' | 'header' | 'leaf'> & {
  recordDigest?: string;
};

const ROWS_AT_ONCE = 20_000;

/** The core rows of some events, a bounded number at a time: one logged record may list tens of thousands of ids. */
export function* rowsOf(
  events: Iterable<readonly [ProjectedEvent | ExcusedEvent, Hash[]]>,
  budgetRows: CoreRows['budget_facts'] = [],
): Generator<CoreRows> {
  let rows = new RowBuilder(budgetRows);
  for (const [event, completedNodes] of events) {
    if (isErased(event)) rows.addErased(event, completedNodes);
    else rows.add(event, completedNodes);
    if (rows.mentions.length + rows.status_facts.length < ROWS_AT_ONCE) continue;
    yield rows;
    rows = new RowBuilder();
  }
  if (rows.entries.length > 0) yield rows;
}

/** A row that stands for one item of a list has a fixed size, so the rows grow no faster than the record. */
class RowBuilder implements CoreRows {
  readonly entries: CoreRows['entries'] = [];
  readonly links: CoreRows['links'] = [];
  readonly mentions: CoreRows['mentions'] = [];
  readonly keys: CoreRows['keys'] = [];
  readonly status_facts: CoreRows['status_facts'] = [];
  readonly erased_ids: CoreRows['erased_ids'] = [];
  readonly erasures: CoreRows['erasures'] = [];
  /** Parties and Mandates recur within a batch, so their keys are hashed once. */
  private readonly recurring = new Map<string, LookupKey>();

  /** Budget facts depend on the log before the events too, so they are worked out elsewhere. */
  constructor(readonly budget_facts: CoreRows['budget_facts'] = []) {}

  add({ entry, recordJson, recordDigest, header, leaf }: ProjectedEvent, completedNodes: Hash[]): void {
    const idx = entry.index;
    const definition = definitionOf(entry);
    const { request, answer, about, mentions = [], supersedes = [], key } = definition.indexed(entry.record);
    const signer = this.keyOrNull(partyOf(entry));
    this.entries.push({
      idx,
      kind: entry.kind,
      id: lookupKey(idOf(entry)),
      digest: lookupKey(header.coop?.fingerprint ?? recordDigest ?? digestOfBytes(recordJson)),
      signer,
      ref: this.keyOrNull(chainRefOf(entry)),
      action: this.keyOrNull((answer ?? about)?.actionDigest),
      verdict: answer?.verdict ?? null,
      action_type: this.keyOrNull(request?.type),
      nonce: request ? lookupKey(request.nonce) : null,
      claimed_at: Date.parse(claimedTimeOf(entry)),
      recorded_at: Date.parse(entry.recordedAt),
      hashes: concat(...completedNodes),
      erasure: null,
    });
    if (entry.kind === 'erasure') {
      this.erasures.push(entry);
      this.erased_ids.push(...erasedIdRows(entry));
    }
    if (definition.link) this.addLink(definition.link(entry.record), idx);
    if (key) {
      const [controller, material] = [this.keyOrNull(key.controller), this.keyOrNull(key.material)];
      this.keys.push({ idx, id: this.key(key.id), controller, material, fact: recordJson });
      for (const audience of key.audiences ?? []) this.mention(idx, 'receiver', audience);
    }
    for (const [role, name] of mentions) this.mention(idx, role, name);
    for (const id of supersedes)
      if (signer)
        this.status_facts.push({
          idx,
          target: lookupKey(supersessionOf(id)),
          issuer: signer,
          seq: null,
          fact: '',
        });
    if (header.feed) this.addFeedItem(header.feed);
    if (header.coop) this.mention(idx, 'coop', leaf.digest);
    for (const interaction of header.coop?.interactions ?? []) this.mention(idx, 'interaction', interaction);
  }

  addErased({ named, erasure, leaf, header }: ExcusedEvent, completedNodes: Hash[]): void {
    this.entries.push(erasedEntryRow(named, erasure, Date.parse(leaf.recordedAt), concat(...completedNodes)));
    if (header.feed) this.addFeedItem(header.feed);
  }

  private addLink(link: Link, idx: number): void {
    this.links.push({
      idx,
      id: this.key(link.id),
      decision: this.key(decisionIdOf(link)),
      parent: this.keyOrNull(link.kind === 'mandate' ? link.parentRef : undefined),
      fact: JSON.stringify(link),
    });
    for (const target of signerTargetsOf(link)) this.mention(idx, 'target', target);
  }

  private mention(idx: number, role: MentionRole, name?: string): void {
    if (name !== undefined) this.mentions.push({ idx, name: this.key(name), role });
  }

  private addFeedItem(item: FeedItem): void {
    const issuer = this.key(item.cause === 'revocation' ? item.issuer : OPERATOR);
    this.status_facts.push({
      idx: item.index,
      target: lookupKey(targetOf(item)),
      issuer,
      seq: item.seq,
      fact: canonicalJson(item),
    });
  }

  private key(text: string): LookupKey {
    let key = this.recurring.get(text);
    if (!key) this.recurring.set(text, (key = lookupKey(text)));
    return key;
  }

  private keyOrNull(text: string | undefined): LookupKey | null {
    return text === undefined ? null : this.key(text);
  }
}
