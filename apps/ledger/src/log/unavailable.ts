import { Refusal } from '#hacp';

/** The ledger cannot give an answer that it could stand behind. Asking again is safe. */
export class Unavailable extends Refusal {
  override readonly name = 'Unavailable';
}

export const corrupt = (index: number, why: string): Unavailable =>
  new Unavailable('EVENT_CORRUPT', `stored event ${index} ${why}; restore the event store from a sound copy`);

/** Settles as `work` does, or fails once `ms` have passed. The work itself goes on. */
export function withDeadline<T>(work: Promise<T>, ms: number, what: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      () => reject(new Unavailable('STORE_UNAVAILABLE', `${what} took over ${ms} ms`)),
      ms,
    );
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export const shuttingDown = (): Unavailable =>
  new Unavailable('SHUTTING_DOWN', 'the ledger is shutting down');
