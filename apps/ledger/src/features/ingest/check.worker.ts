import { z } from 'zod';
import { verifySignature } from '#ed25519';
import { shapeTest } from '#evidence';
import {
  canonicalForms,
  MAX_DEPTH,
  parseAs,
  parseJson,
  parseSignedRecord,
  Refusal,
  ExtensionRecord,
  HacpRecord,
  type SignedRecord,
} from '#hacp';
import { reservationAlone } from '#kinds';
import { checkSignature, type KeyRecord } from '#rules';
import { prepare, type Prepared } from '../../core/format/submission.js';

export interface CheckTask {
  /** Whether each text is `{envelope, reservation}`, in place of one record. */
  areReservations?: boolean;
  /** `keys` are positions in the task's `keys`, one for each record in the text. */
  texts: { text: string; keys: (number | undefined)[] }[];
  keys: KeyRecord[];
  submitter: string;
}

/** For one text: its records, or why it is refused. */
export type CheckResult = Prepared[] | { code: string; message: string };

type Prepare = (record: SignedRecord, position: number) => Promise<Prepared>;

const [isHacpRecord, isExtensionRecord] = [shapeTest(HacpRecord), shapeTest(ExtensionRecord)];
const Pair = z.strictObject({ envelope: z.looseObject({}), reservation: z.looseObject({}) });
const isPair = shapeTest(Pair);

/** Does, off the main thread, all of admission that needs no log: the JSON, the shape and the signature. */
export default async function check({
  areReservations,
  texts,
  keys,
  submitter,
}: CheckTask): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const { text, keys: positions } of texts) {
    const prepareSigned: Prepare = async (record, position) => {
      const forms = canonicalForms(record);
      await checkSignature(record, keys[positions[position] ?? -1], verifySignature, forms);
      return prepare(forms.json, submitter);
    };
    try {
      results.push(await (areReservations ? checkReservation : checkRecord)(text, prepareSigned));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      results.push({ code: error.code, message: error.message });
    }
  }
  return results;
}

/** The compiled tests are faster, and `parseSignedRecord` names the fault. */
const recordOf = (value: unknown): SignedRecord =>
  isHacpRecord(value) || isExtensionRecord(value) ? value : parseSignedRecord(value);

async function checkRecord(text: string, prepareSigned: Prepare): Promise<Prepared[]> {
  const record = recordOf(parseJson(text));
  if (record.type === 'reservation') throw reservationAlone();
  return [await prepareSigned(record, 0)];
}

async function checkReservation(text: string, prepareSigned: Prepare): Promise<Prepared[]> {
  const pair = parseJson(text, MAX_DEPTH + 1);
  if (!isPair(pair)) parseAs(Pair, pair, 'BAD_BODY');
  const member = async (name: keyof typeof Pair.shape, type: SignedRecord['type'], position: number) => {
    try {
      const record = recordOf((pair as z.infer<typeof Pair>)[name]);
      if (record.type !== type) throw new Refusal('TYPE_NOT_SUPPORTED', `type must be ${type}`);
      return await prepareSigned(record, position);
    } catch (error) {
      throw error instanceof Refusal ? new Refusal(error.code, `${name}: ${error.message}`) : error;
    }
  };
  const [envelope, reservation] = [
    await member('envelope', 'action-envelope', 0),
    await member('reservation', 'reservation', 1),
  ];
  if ((pair as z.infer<typeof Pair>).reservation.actionDigest === envelope.recordDigest)
    return [envelope, reservation];
  throw new Refusal(
    'BAD_BODY',
    `reservation.actionDigest: the envelope's digest is ${envelope.recordDigest}`,
  );
}
