export type TlogErrorCode =
  | 'VERIFIER_KEY_MALFORMED'
  | 'NOTE_MALFORMED'
  | 'NOTE_KEY_UNKNOWN'
  | 'NOTE_SIGNATURE_INVALID'
  | 'CHECKPOINT_MALFORMED'
  | 'CHECKPOINT_ORIGIN_MISMATCH';

export class TlogError extends Error {
  override readonly name = 'TlogError';

  constructor(
    readonly code: TlogErrorCode,
    message: string,
  ) {
    super(message);
  }
}
