export type TlogErrorCode =
  | 'VERIFIER_KEY_MALFORMED'
  | 'NOTE_MALFORMED'
  | 'NOTE_KEY_UNKNOWN'
  | 'NOTE_SIGNATURE_INVALID'
  | 'CHECKPOINT_MALFORMED'
  | 'CHECKPOINT_ORIGIN_MISMATCH';

/**
 * A key, a note or a checkpoint that cannot be read or trusted.
 *
 * @example
 * if (error instanceof TlogError && error.code === 'NOTE_KEY_UNKNOWN') askForTheLedgersKey();
 */
export class TlogError extends Error {
  override readonly name = 'TlogError';

  constructor(
    readonly code: TlogErrorCode,
    message: string,
  ) {
    super(message);
  }
}
