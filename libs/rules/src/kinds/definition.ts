import type { Refusal } from '#hacp';
import type { Standing } from '../authority.js';
import type { Link } from '../chain.js';
import type { CutoffTerms } from './cutoff-terms.js';
import type { LogState, Needs } from './log-state.js';

/**
 * All that is particular to one kind of entry: how it is admitted, indexed and shown. The server, the mirror and the
 * offline verifier share it. Every function is pure.
 */
export interface KindDefinition<R> {
  /** Checks the record's shape, and returns it untouched. */
  parse(value: unknown): R;

  // Admission

  /** The members that the limits on ids, lists and times apply to. */
  limited(record: R): LimitedMembers;
  /** What must be loaded from the log before the functions below are called. */
  needs(record: R): Needs;
  /** The Decisions and Mandates whose erasure keeps the record out for good, even as a repeat. */
  endsWith?(record: R): string[];
  /** The index of an entry that says the same in other bytes. An identical record is a repeat for every kind. */
  repeatOf?(record: R, log: LogState): number | undefined;
  /** Why the log cannot take the record. */
  refusal(record: R, log: LogState, request?: RequestOptions): Refusal | undefined;
  /** Normally a repeat succeeds whatever has happened since. With this, `refusal` applies to repeats too. */
  refusesRepeats?: true;
  standing?(record: R, log: LogState): Standing;
  /** Further entries that must be logged with this one, and are not in the log yet. */
  implied?(record: R, log: LogState, request?: RequestOptions): { kind: string; record: unknown }[];
  /** Updates the state, for the records that follow in the same batch. */
  evolve?(log: LogState, record: R, index: number): void;

  // Indexing

  indexed(record: R): Indexed;
  /** The record as a part of a chain, if it is one. */
  link?(record: R): Link;
  /** What the record ends, if it can end a chain. */
  cutoff?(record: R): CutoffTerms | undefined;

  // Display and search

  /** The name by which people know the entry. */
  id(record: R): string;
  /** Who signed the record or, for one of the operator's, whom it is about. */
  party?(record: R): string;
  /** The Decision or Mandate that the record is, or names. */
  chainRef?(record: R): string;
  /** The time that the record claims for itself. Without one, the ledger's time stands in. */
  claimedTime?(record: R): string;
}

/** What a request asks for beside its record. */
export interface RequestOptions {
  /** For a compromise: the ids of vouched keys that stay good. With `all`, it reaches only the key's own ids. */
  spare?: readonly string[] | 'all';
  /** For a key that a rotation brings: how long the key that vouched for it goes on signing. */
  overlapMs?: number;
}

export interface LimitedMembers {
  /** Ids that the record brings into being. */
  ids?: Record<string, string>;
  /** Ids that it refers to. */
  names?: Record<string, string | readonly string[] | undefined>;
  lists?: Record<string, readonly unknown[] | undefined>;
  times?: Record<string, string | undefined>;
}

/** What the read models keep of a record, beyond its id, digest, party and times. */
export interface Indexed {
  /** The parties that it names, each with its role. */
  mentions?: [role: 'principal' | 'organization' | 'subject' | 'audience', party: string | undefined][];
  /** The ids of the Decisions that it claims to replace. */
  supersedes?: readonly string[];
  /** The key that it registers or changes. Only a registration has `controller` and `material`. */
  key?: { id: string; controller?: string; material?: string; audiences?: readonly string[] };
  /** The type of the action that it asks for, and a name for its agent's nonce. */
  request?: { type: string; nonce: string };
  /** The digest of the envelope that it answers, and its verdict. */
  answer?: { actionDigest: string; verdict: string };
  /** For an extension record: the digest of its envelope. */
  about?: { actionDigest: string };
}
