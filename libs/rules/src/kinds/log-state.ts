import { sameJson } from '#hacp';
import { BudgetFacts, type FactName } from '../budget-facts.js';
import type { Link } from '../chain.js';
import { Groups } from '../group.js';
import type { KeyState } from '../keys.js';
import type { CutoffTerms } from './cutoff-terms.js';

/** A key change or a party revocation that is in the log. */
export interface LoggedChange {
  index: number;
  record: { effectiveAt: string };
}

/** As much of the log as some submissions need to be decided. */
export interface LogState {
  /** The time at which the ledger records what is being decided. */
  now: number;
  /** Where the records with these digests were first logged. */
  digests: Map<string, number>;
  links: Map<string, Link & { index: number }>;
  keys: Map<string, KeyState>;
  /** Where the keys that `keyMaterial` and `keysOf` ask for were registered. */
  keyIndexes: Map<string, number>;
  /** By the id of their key or party. */
  changes: Groups<string, LoggedChange>;
  /** The digests of the Co-Op sessions that are erased. */
  erasedSessions: Set<string>;
  /** The Decisions and Mandates that are erased, or whose erasure has begun. */
  erasedIds: Set<string>;
  /** For an erasure: what has been logged under its chains since they were chosen, in words. */
  changeUnderErasure?: string;
  /** The ids that are over the limit, and that the log holds already. */
  overlongNames: Set<string>;
  budgets: BudgetFacts;
  /** By target: those that decide whether a reservation's chain has ended, and all of this batch. */
  cutoffs: Groups<string, CutoffTerms & { index: number; recordedAt: string }>;
  /** The latest time at which some replica has reported a scheduled revocation as in force. */
  highWaterMark: number;
}

export const emptyLogState = (): LogState => ({
  now: NaN,
  digests: new Map(),
  links: new Map(),
  keys: new Map(),
  keyIndexes: new Map(),
  changes: new Groups(),
  erasedSessions: new Set(),
  erasedIds: new Set(),
  overlongNames: new Set(),
  budgets: new BudgetFacts(true),
  cutoffs: new Groups(),
  highWaterMark: 0,
});

/** What one record asks to have in the `LogState`. */
export interface Needs {
  /** Decisions and Mandates, by id. */
  links?: string[];
  /** The whole chains of these ids. */
  chains?: string[];
  /** The ids that this record points up to, since a chain that another record needs may run through it. */
  parents?: string[];
  keys?: string[];
  /** Every registration of these public keys. */
  keyMaterial?: string[];
  /** Every key of these parties. */
  keysOf?: string[];
  /** The earlier changes of these keys. */
  keyHistories?: string[];
  /** Every key that the compromise of one of these could reach. */
  cascades?: string[];
  /** The earlier revocations of these parties. */
  partyRevocations?: string[];
  /** Whether these Co-Op sessions, by digest, are erased. */
  sessions?: string[];
  budgetFacts?: FactName[];
}

/** Every registration of one public key. */
export const registrationsOf = ({ publicKeyJwk: { x } }: KeyState, log: LogState): KeyState[] =>
  [...log.keys.values()].filter(({ publicKeyJwk }) => publicKeyJwk.x === x);

/**
 * The ledger dates an operator's request itself, so one that is sent again differs in its time. It is a repeat if the
 * same change was logged before, with effect from the same time or earlier.
 */
export function earlierChange(id: string, change: LoggedChange['record'], log: LogState): number | undefined {
  const { effectiveAt } = change;
  return log.changes
    .of(id)
    .find(
      ({ record }) =>
        Date.parse(record.effectiveAt) <= Date.parse(effectiveAt) &&
        sameJson({ ...record, effectiveAt }, change),
    )?.index;
}
