import { Refusal } from '#hacp';

/** A service cannot give an answer that it knows to be right. It answers 503, and asking again is safe. */
export class Unavailable extends Refusal {
  override readonly name = 'Unavailable';
}

export const shuttingDown = (): Unavailable =>
  new Unavailable('SHUTTING_DOWN', 'the ledger is shutting down');

export const notFound = (what: string): Refusal => new Refusal('NOT_FOUND', `${what} was not found`);

export const tooLarge = (maxBytes: number): Refusal =>
  new Refusal('TOO_LARGE', `over the limit of ${maxBytes} bytes`);
