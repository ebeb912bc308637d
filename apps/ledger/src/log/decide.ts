import type { Leaf } from '#evidence';
import { keyStandingFault, digestOf, proofOf, quote, Refusal } from '#hacp';
import {
  applyKeyChange,
  isHacp,
  linkOf,
  standingOf,
  unknownKey,
  walkChain,
  type Content,
  type KeyState,
  type Link,
  type Standing,
} from '#rules';
import type { Batch } from './batch.js';
import { refsOf, type Facts, type IndexedLink } from './facts.js';
import type { Submission } from './submission.js';

export interface Accepted {
  index: number;
  /** The new entry's leaf. Absent for a repeat of a record that is in the log already. */
  leaf?: Leaf;
  standing?: Standing;
}

export const erasureDigestOf = (session: string): string => digestOf({ session });
export const sessionErased = (): Refusal =>
  new Refusal('SESSION_ERASED', 'the session is erased, and takes no more entries');

/** What the log says about some submissions, kept up to date as each is decided. */
export class Decider {
  private constructor(
    private readonly indexes: Map<string, number>,
    private readonly links: Map<string, IndexedLink>,
    private readonly keys: Map<string, KeyState>,
    private readonly newLinks: Map<Content, Link>,
  ) {}

  static async load(facts: Facts, submissions: readonly Submission[]): Promise<Decider> {
    const contents = submissions.map(({ content }) => content);
    const newLinks = new Map<Content, Link>();
    const [revoked, keyIds, material]: [string[], string[], string[]] = [[], [], []];
    for (const content of contents) {
      if (content.kind === 'decision' || content.kind === 'mandate')
        newLinks.set(content, linkOf(content.record));
      if (content.kind === 'revocation') revoked.push(content.record.objectRef);
      if (content.kind === 'key') material.push(content.record.publicKeyJwk.x);
      if (content.kind === 'key' || content.kind === 'key-change')
        keyIds.push(content.record.verificationMethod);
      if (isHacp(content)) keyIds.push(proofOf(content.record).verificationMethod);
    }
    // A revocation's chain may run through Mandates that arrive in this same batch.
    const chainIds = revoked.length > 0 ? [...revoked, ...[...newLinks.values()].flatMap(refsOf)] : [];
    const [indexes, named, above, keys, twins] = await Promise.all([
      facts.indexesOf(
        submissions.flatMap(({ recordDigest, encrypted }) =>
          encrypted ? [recordDigest, erasureDigestOf(encrypted.header.session)] : recordDigest,
        ),
      ),
      facts.links([...newLinks.values()].map(({ id }) => id)),
      facts.ancestry(chainIds),
      facts.keys(keyIds),
      facts.keysBy('material', material),
    ]);
    const states = [...keys, ...twins].map(([id, { state }]) => [id, state] as const);
    return new Decider(indexes, new Map([...named, ...above]), new Map(states), newLinks);
  }

  /** Adds the submission to the batch, unless it is a repeat or is refused. */
  decide(submission: Submission, batch: Batch): Accepted | Refusal {
    const { content, recordDigest, encrypted } = submission;
    if (encrypted && this.indexes.has(erasureDigestOf(encrypted.header.session))) return sessionErased();
    const standing =
      content.kind === 'revocation'
        ? standingOf(
            content.record,
            walkChain(content.record.objectRef, (id) => this.links.get(id)),
          )
        : undefined;

    // A repeat is a success whatever has happened to its key since, so this comes before any refusal.
    const link = this.newLinks.get(content);
    const holder = link && this.links.get(link.id);
    const first = holder && holder.digest === link.digest ? holder.index : this.indexes.get(recordDigest);
    if (first !== undefined) return { index: first, standing };
    if (holder)
      return new Refusal('ID_CONFLICT', `another Decision or Mandate has the id ${quote(holder.id)}`);

    const refusal = this.keyFault(content);
    if (refusal) return refusal;

    const index = batch.nextIndex;
    this.indexes.set(recordDigest, index);
    if (link) this.links.set(link.id, { ...link, index });
    if (content.kind === 'key') this.keys.set(content.record.verificationMethod, content.record);
    if (content.kind === 'key-change') {
      const key = this.keys.get(content.record.verificationMethod);
      if (key) this.keys.set(key.verificationMethod, applyKeyChange(key, content.record));
    }
    return { index, leaf: batch.add(submission, standing), standing };
  }

  private keyFault(content: Content): Refusal | undefined {
    if (isHacp(content)) {
      const id = proofOf(content.record).verificationMethod;
      const key = this.keys.get(id);
      return key ? keyStandingFault(content.record, key) : unknownKey(id);
    }
    if (content.kind !== 'key' && content.kind !== 'key-change') return undefined;
    const id = content.record.verificationMethod;
    if (content.kind === 'key-change') return this.keys.has(id) ? undefined : unknownKey(id);
    if (this.keys.has(id)) {
      return new Refusal(
        'KEY_CONFLICT',
        `${quote(id)} is registered with other details, and a key never changes: use a new id`,
      );
    }
    for (const twin of this.keys.values()) {
      if (twin.compromisedSince && twin.publicKeyJwk.x === content.record.publicKeyJwk.x) {
        return new Refusal(
          'KEY_COMPROMISED',
          `this key is compromised, under the id ${quote(twin.verificationMethod)}`,
        );
      }
    }
    return undefined;
  }
}
