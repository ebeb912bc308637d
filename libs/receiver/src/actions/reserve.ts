import { setTimeout as sleep } from 'node:timers/promises';
import { LedgerError, type LedgerClient } from '#client';
import { isObject, isOutage, Refusal, type ActionEnvelope, type AnyErrorCode, type Reservation } from '#hacp';

const PAUSES_MS = [100, 300];

/** The ledger's verdicts on the action itself. Each becomes the reason code of a DENY. */
const DENIALS: AnyErrorCode[] = [
  'ACTION_DENIED',
  'ALREADY_RESERVED',
  'ALREADY_SETTLED',
  'BUDGET_EXCEEDED',
  'MANDATE_REVOKED',
];

export interface NotReserved {
  error: Error;
  /** The reason code, if the action is denied. Without one there is no verdict, and the agent may try again. */
  denial?: string;
  /** Whether this or an earlier request may have been granted all the same, with its answer lost. */
  mayBeReserved: boolean;
}

/**
 * Reserves an action's share of its totals, or says why not. It makes its own retries, since a refusal shows that nothing
 * is reserved only if no request before it went unanswered.
 */
export async function reserve(
  ledger: LedgerClient,
  envelope: ActionEnvelope,
  reservation: Reservation,
  mayBeReserved: boolean,
): Promise<NotReserved | undefined> {
  for (let attempt = 0; ; attempt++) {
    try {
      const { record } = await ledger.reserve(envelope, reservation, { once: true });
      const isAnothers = !mayBeReserved && isObject(record) && record.id !== reservation.id;
      return isAnothers
        ? { error: reservedElsewhere(), denial: 'REPLAY_DETECTED', mayBeReserved }
        : undefined;
    } catch (error) {
      if (isRefusalByLedger(error)) {
        const denial = DENIALS.includes(error.code) ? error.code : undefined;
        return { error: denial ? error : cannotReserve(error), denial, mayBeReserved };
      }
      mayBeReserved = true;
      const pause = PAUSES_MS[attempt];
      if (pause === undefined || !isOutage(error)) return { error: error as Error, mayBeReserved };
      await sleep(pause);
    }
  }
}

/** A proxy may answer 408 to a request that it has passed on. */
const isRefusalByLedger = (error: unknown): error is LedgerError =>
  error instanceof LedgerError && !error.isTransient && error.status !== 408;

function cannotReserve(cause: LedgerError): Refusal {
  const why =
    cause.status === 404
      ? 'it has no POST /v1/reservations. Upgrade the ledger'
      : `${cause.code}: ${cause.message}`;
  return new Refusal(
    'LEDGER_CANNOT_RESERVE',
    `an action under a total cannot run, since the ledger does not take its reservation: ${why}`,
    { cause },
  );
}

const reservedElsewhere = (): Error =>
  new Error(
    'this receiver has reserved an envelope before, and its store knows nothing of that: every process of one receiver must share one store',
  );
