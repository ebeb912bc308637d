import { z } from 'zod';
import { checkAs, digestOf, Refusal } from '#hacp';
import { HcpAgent } from '#hcp';
import { APPROVE, confirmedTermsOf, type Terms } from '#rules';

/** The answer to a confirmation that leads to a question about the limits, and so to a new confirmation. */
export const CHANGE = 'change';

/** Where a value comes from, after the claim about it has been checked against the person's words. */
export const CheckedSource = z.strictObject({
  path: z.string().startsWith('/'),
  basis: z.enum(['ASSERTED', 'INFERRED']),
  method: z
    .enum(['quote', 'person', 'extractor', 'agent'])
    .describe('Read from the words, typed by the person, guessed by the extractor, or supplied by the agent'),
  location: z
    .strictObject({ start: z.int().min(0), end: z.int().min(0) })
    .optional()
    .describe('The words in `communication` that it rests on, in UTF-16 code units; `end` is exclusive'),
  confidence: z.number().min(0).max(1).optional(),
});
export type CheckedSource = z.infer<typeof CheckedSource>;

/** What a person is shown before signing. */
export interface Confirmation {
  refId: string;
  terms: Terms;
  termsDigest: string;
  /** The agent's report of what the person said. */
  communication: string;
  /** The agent's reason. Nothing has checked it. */
  rationale: string;
  fieldSources: CheckedSource[];
}

/** The HCP request that asks a person to confirm terms. */
export function confirmationMessage({
  refId,
  terms,
  communication,
  rationale,
  fieldSources,
}: Omit<Confirmation, 'termsDigest'>) {
  const message = new HcpAgent().request(
    { type: 'DISCRETE', label: 'Sign these terms?', options: [APPROVE, CHANGE] },
    { rationale, refId, criticality: 1 },
  );
  const hacp = { terms, termsDigest: digestOf(terms), communication, fieldSources };
  return { ...message, params: { ...message.params, hacp } };
}

/** The members by which a Decision cites the ledger's digests of a confirmation and its approval. */
export const citationsOf = ({ fieldSources }: Confirmation, digests: EntryDigests) => ({
  evidence: digests.map(
    (digest) => ({ digest, disclosure: 'DIGEST_ONLY', mediaType: 'application/json' }) as const,
  ),
  fieldSources: fieldSources.map((source) => ({ ...source, evidenceDigest: digests[0], confirmed: true })),
});

export type EntryDigests = [confirmation: string, approval: string];

const Shown = z.looseObject({
  params: z.looseObject({
    atom: z.looseObject({ refId: z.string(), rationale: z.string() }),
    hacp: z.looseObject({ communication: z.string(), fieldSources: z.array(CheckedSource) }),
  }),
});

/** Reads what `confirmationMessage` wrote, and refuses one whose digest is not that of its terms. */
export function readConfirmation(message: unknown): Confirmation {
  const terms = confirmedTermsOf(message);
  if (!terms)
    throw new Refusal('TERMS_DIFFER', 'the confirmation is malformed, or its digest is of other terms');
  const { atom, hacp } = checkAs(Shown, message, 'MALFORMED_MESSAGE').params;
  const { communication, fieldSources } = hacp;
  const { refId, rationale } = atom;
  return { refId, terms, termsDigest: digestOf(terms), communication, rationale, fieldSources };
}
