import { cut, type ActionEnvelope, type Receipt } from '#hacp';
import type { Chain, Link } from '../chain.js';
import type { Entry, Position } from '../entry.js';
import type { Cutoff } from '../feed-item.js';
import type { KeyState } from '../keys.js';
import type { ActionHistory, ReservationEntry } from './action-history.js';

export type LinkEntry = Link & { entry: Entry & { kind: 'decision' | 'mandate' } };

/** What an audit knows about authority. */
export interface AuditFacts {
  chain(id: string): Chain<LinkEntry>;
  /** The cutoffs that bind an object's chain, including any that is known only from the ledger's signed status. */
  cutoffsOf(id: string): Cutoff[];
  compromisesOf(keyId: string): Cutoff[];
  supersedersOf(decisionId: string): { id: string; attestedAt?: string }[];
  key(id: string): KeyState | undefined;
  /** With `by`, only those of the keys that were logged before that index, and active by that time. */
  audiencesOf(verifier: string, by?: { index: number; time: number }): string[];
  /** Whether anyone is registered for an audience. Without this, nobody is taken to be. */
  hasReceiver?(audience: string): boolean;
  /** The erasure entry that closed an object's chain, if one has. Without this, nothing is taken to be erased. */
  closerOf?(id: string): number | undefined;
  /** Every Decision and Mandate. Without this, usage is given only for those under which something counts. */
  links?: ReadonlyMap<string, LinkEntry>;
}

/** A Receipt in the log, with its envelope if that is at hand. */
export interface Action extends Position {
  id: string;
  receipt: Receipt;
  envelope?: ActionEnvelope;
  /** What else is logged about the envelope. */
  history?: ActionHistory;
  /** When the receiver says that it decided. */
  time: number;
  /** False if it is only context for other Receipts, and not itself under audit. */
  selected: boolean;
}

export const actionOf = (
  { record: receipt, index, recordedAt }: Entry & { kind: 'receipt' },
  envelope: ActionEnvelope | undefined,
  selected = true,
  history?: ActionHistory,
): Action => ({
  id: receipt.id,
  index,
  recordedAt,
  receipt,
  envelope,
  history,
  time: Date.parse(receipt.evaluatedAt),
  selected,
});

/** The Mandate that an action is judged under: the one that the agent named, if its envelope is at hand. */
export const mandateRefOf = ({ envelope, receipt }: Pick<Action, 'envelope' | 'receipt'>): string =>
  envelope?.mandateRef ?? receipt.mandateRef;

/** The opening words of a finding about an ALLOW. */
export const allowed = ({ receipt }: Action): string =>
  `${cut(receipt.verifier)} allowed an action at ${cut(receipt.evaluatedAt)} (Receipt ${cut(receipt.id)})`;

/** The opening words of a finding about a reservation. */
export const reserved = ({ record, recordedAt }: ReservationEntry): string =>
  `The ledger granted ${cut(record.verifier)} the reservation ${cut(record.id)} at ${recordedAt}`;

/** Whether a record was logged after its own key was stolen, and so may be the thief's. */
export function mayBeForged(
  { record, recordedAt }: { record: { proof: { verificationMethod: string } }; recordedAt: string },
  facts: AuditFacts,
): boolean {
  const since = facts.key(record.proof.verificationMethod)?.compromisedSince;
  return since !== undefined && !(Date.parse(recordedAt) < Date.parse(since));
}
