import type { LineResult } from '#api';
import type { Outgoing, Received } from '#kafka';

/**
 * A refused message as it came, with its cause in headers. One too large ever to be recorded is cut, so that it fits,
 * and one for an erased session or chain is emptied, so that its text is not kept a second time.
 */
export function deadLetter(
  { topic, partition, offset, key, value }: Received,
  { code = '', detail = '' }: LineResult,
  maxBytes: number,
): Outgoing {
  const headers = { code, detail, topic, partition: String(partition), offset: String(offset) };
  const kept = value?.subarray(0, code === 'SESSION_ERASED' || code === 'ERASED' ? 0 : maxBytes) ?? null;
  return {
    key: key?.subarray(0, 4096),
    value: kept,
    headers: kept?.length === value?.length ? headers : { ...headers, truncated: 'true' },
  };
}
