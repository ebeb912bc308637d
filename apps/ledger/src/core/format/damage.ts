import { Unavailable } from '#api';

export const corrupt = (index: number, why: string): Unavailable =>
  new Unavailable('EVENT_CORRUPT', `stored event ${index} ${why}; restore the event store from a sound copy`);

export const readModelsDamaged = (how: string): Unavailable =>
  new Unavailable('READ_MODELS_DAMAGED', `the read models ${how}: run hacp-ledger rebuild`);

export const readModelsReplaced = (): Unavailable =>
  new Unavailable('READ_MODELS_REPLACED', 'the read models were replaced during the request');

export const areReadModelsReplaced = (error: unknown): boolean =>
  error instanceof Unavailable && error.code === 'READ_MODELS_REPLACED';

export const rolledBack = (size: number, signed: number): Unavailable =>
  new Unavailable(
    'LOG_ROLLED_BACK',
    `the event store holds ${size} entries, but a checkpoint was signed at size ${signed}; ` +
      'bring the missing entries back, or let hacp-ledger restore go on under a new origin' +
      (size === 0
        ? ". On EventStoreDB, first see whether $tb or $maxAge in the stream's metadata only hides them"
        : ''),
  );
