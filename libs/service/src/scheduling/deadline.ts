import { Unavailable } from '#api';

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
