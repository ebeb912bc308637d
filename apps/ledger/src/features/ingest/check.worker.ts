import { verifySignature } from '#ed25519';
import { shapeTest } from '#evidence';
import { canonicalForms, HacpRecord, parseJson, parseSignedRecord, Refusal } from '#hacp';
import { checkSignature, type KeyRecord } from '#rules';
import { prepare, type Prepared } from '../../core/format/submission.js';

export interface CheckTask {
  /** `key` is a position in `keys`. */
  records: { text: string; key?: number }[];
  keys: KeyRecord[];
  submitter: string;
}

export type CheckResult = Prepared | { code: string; message: string };

const isRecord = shapeTest(HacpRecord);

/** Does, off the main thread, all of admission that needs no log: the JSON, the shape and the signature. */
export default async function check({ records, keys, submitter }: CheckTask): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const { text, key } of records) {
    try {
      const value = parseJson(text);
      // The compiled test is faster, and `parseSignedRecord` names the fault.
      const record = isRecord(value) ? value : parseSignedRecord(value);
      if (record.type === 'reservation')
        throw new Refusal('TYPE_NOT_SUPPORTED', 'a reservation is taken only by POST /v1/reservations');
      const forms = canonicalForms(record);
      await checkSignature(record, key === undefined ? undefined : keys[key], verifySignature, forms);
      results.push(prepare(forms.json, submitter));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      results.push({ code: error.code, message: error.message });
    }
  }
  return results;
}
