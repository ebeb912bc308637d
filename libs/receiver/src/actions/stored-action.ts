import { digestOf, type OutcomeResult } from '#hacp';
import type { NewOutboxItem } from '../outbox.js';

/**
 * | State       | Means                                                             | `dueAt` is when         |
 * | ----------- | ----------------------------------------------------------------- | ----------------------- |
 * | `review`    | It got a REVIEW, and has not run                                  | its Mandate ends        |
 * | `reserving` | Its nonce is spent, and it has not run                            | its holder's lease ends |
 * | `running`   | Its ALLOW is stored. From here on it is never started again       | its holder's lease ends |
 * | `unknown`   | It may have had an effect, and waits for someone to settle it     | it became unknown       |
 * | `done`      | Nothing more is to be recorded                                    | it may be purged        |
 */
export type ActionState = 'review' | 'reserving' | 'running' | 'unknown' | 'done';

/** What a receiver remembers of one envelope. Records and results are JSON text, which `perform` cannot alter. */
export interface StoredAction {
  /** The envelope's digest. That there is one row for it is the once-only mark. */
  digest: string;
  verifier: string;
  audience: string;
  state: ActionState;
  /** A fencing token: each call that takes the action over writes a new one, and an earlier holder's changes then fail. */
  holder: string;
  dueAt: number;
  envelope?: string;
  /** Its REVIEW Receipt, until it runs. */
  review?: string;
  /** The ALLOW, or the DENY that ended it. */
  receipt?: string;
  /** Whether it was this envelope that spent its nonce. A REVIEW leaves the nonce free, unless the policy gave it. */
  ownsNonce?: boolean;
  /** Whether the ledger may hold a reservation for it. */
  mayBeReserved?: boolean;
  reportsOutcome?: boolean;
  outcome?: OutcomeResult;
  result?: string;
}

/** One step of an action. It takes effect whole, or not at all. */
export interface Change {
  /** What the store must hold now. Without it, the action must be new. */
  from?: Pick<StoredAction, 'state' | 'holder'>;
  to: StoredAction;
  /** A nonce to spend. It must be free. */
  nonce?: { digest: string; expiresAt: number };
  items?: NewOutboxItem[];
}

export interface Found {
  stored?: StoredAction;
  isNonceSpent: boolean;
}

export interface ActionStore {
  find(actionDigest: string, nonceDigest?: string): Promise<Found>;
  /** True once the change is durable, and false if a condition failed. After a throw, it may or may not have been made. */
  commit(change: Change): Promise<boolean>;
  /** Extends a lease, if the action is still this holder's. */
  renew(action: StoredAction, until: number): Promise<void>;
  /** By `dueAt`, earliest first. */
  due(verifier: string, state: ActionState, before: number, limit: number): Promise<StoredAction[]>;
  /** Deletes some of what need no longer be kept, and says whether there may be more. */
  purge(now: number): Promise<boolean>;
  /** Waits for every read and write that has begun. */
  settled(): Promise<void>;
}

export const nonceDigestOf = (scope: string, nonce: string): string => digestOf([scope, nonce]);

/** Whether some live process is working on it, as far as its lease shows. */
export const isHeld = ({ state, dueAt }: StoredAction, now = Date.now()): boolean =>
  (state === 'reserving' || state === 'running') && now < dueAt;

/** The action as it is kept once it has ended: its once-only mark, and whatever a retry is to be told. */
export const asDone = (
  { digest, verifier, audience, holder }: Pick<StoredAction, 'digest' | 'verifier' | 'audience' | 'holder'>,
  keepMs: number,
  answer?: Pick<StoredAction, 'receipt' | 'outcome' | 'result'>,
): StoredAction => ({
  digest,
  verifier,
  audience,
  holder,
  state: 'done',
  dueAt: Date.now() + keepMs,
  ...answer,
});
