import { z } from 'zod';
import { APPROVAL_LIMITS as LIMITS } from '#approvals';
import {
  attestDecision,
  checkAs,
  issueMandate,
  MAX_CHAIN_LENGTH,
  parseAmount,
  proposeDecision,
  Refusal,
  Time,
  type Signer,
} from '#hacp';
import { contentOf, excessesOf, type Terms } from '#rules';

const Amount = z
  .unknown()
  .refine((value) => parseAmount(value) !== undefined, 'expected plain digits, such as "25000.00"');
const Money = z.strictObject({ currency: z.string().min(1).max(20), value: Amount });
const Future = Time.refine((time) => Date.parse(time) > Date.now(), 'expected a time that has not passed');

/** The members that a receiver reads in a fixed way. In any other form they would allow nothing, or not limit at all. */
const Usable = z.looseObject({
  constraints: z
    .looseObject({
      maxAmount: Money,
      maxTotalAmount: Money,
      maxQuantity: Amount,
      maxTotalQuantity: Amount,
      maxUses: z.int().min(0),
      allowedTargets: z.array(z.string()),
      notAfter: Future,
    })
    .partial(),
  mandate: z.looseObject({ notAfter: Future, maxDelegationDepth: z.int().max(MAX_CHAIN_LENGTH - 1) }),
});

const BLANK_SIGNER: Signer = { verificationMethod: 'trial', sign: () => new Uint8Array(64) };

/** Refuses terms that a person could not read to the end or sign, or that the ledger would not admit. */
export async function checkTerms(terms: Terms): Promise<void> {
  const { mandate, ...decided } = terms;
  if (Buffer.byteLength(JSON.stringify(terms)) > LIMITS.termsBytes)
    throw new Refusal('TOO_LARGE', `the terms are over the limit of ${LIMITS.termsBytes} bytes`);
  const values = [terms.intent.parameters ?? {}, terms.constraints, mandate.audience].flatMap(Object.keys);
  if (values.length > LIMITS.termsValues)
    throw new Refusal(
      'TOO_LARGE',
      `over the limit of ${LIMITS.termsValues} parameters, constraints and audiences`,
    );
  checkAs(Usable, terms, 'MALFORMED_PROPOSAL');
  if (terms.principal.id === mandate.subject)
    throw new Refusal('MALFORMED_PROPOSAL', 'principal.id: an agent cannot ask itself for authority');

  // A trial with a blank signature meets the very rules that the person's client and the ledger will apply.
  const approval = { method: 'DIRECT_CONFIRMATION', assuranceLevel: 'HACP_L2' } as const;
  const decision = await attestDecision(proposeDecision(decided), approval, BLANK_SIGNER);
  const root = await issueMandate(decision, mandate, BLANK_SIGNER);
  const [excess] = [decision, root].flatMap((record) => excessesOf(contentOf(record)));
  if (excess) throw excess.refusal;
}
