import { isExtensionType, isObject, parseJson } from '#hacp';
import { LIMITS } from '#rules';
import { jsonValues, type JsonText } from './json-values.js';

/** The records in a file, as text. A receiver's reply, `{"receipt": …}`, stands for its Receipt. */
export async function* recordTexts(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<JsonText[]> {
  // Twice the largest limit leaves room for a wrapper and for layout. The ledger applies the limit itself.
  for await (const values of jsonValues(chunks, 2 * LIMITS.coopEntryBytes)) {
    yield values.map(({ line, text }) => ({ line, text: text?.includes('"receipt"') ? unwrap(text) : text }));
  }
}

/** The Receipt in a receiver's reply. A signed record is never a reply, whatever members it has. */
export const receiptInReply = (value: unknown): object | undefined =>
  isObject(value) && !('hacpVersion' in value) && !isExtensionType(value.type) && isObject(value.receipt)
    ? value.receipt
    : undefined;

function unwrap(text: string): string {
  try {
    const value = /"receipt" ?:/.test(text) ? parseJson(text) : undefined;
    const receipt = receiptInReply(value);
    return receipt ? JSON.stringify(receipt) : text;
  } catch {
    return text;
  }
}
