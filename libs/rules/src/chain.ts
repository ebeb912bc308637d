import { digestOf, MAX_CHAIN_LENGTH, proofOf, signedDigestOf, type Decision, type Mandate } from '#hacp';
import { unique } from './group.js';

interface LinkBase {
  id: string;
  /** The digest of the signed bytes. */
  digest: string;
  /** The id of the key that signed. */
  key: string;
}

export interface DecisionLink extends LinkBase {
  kind: 'decision';
  principal: string;
  organization?: string;
}

export interface MandateLink extends LinkBase {
  kind: 'mandate';
  issuer: string;
  subject: string;
  decisionRef: string;
  parentRef?: string;
}

/** The members of a Decision or Mandate that revocation depends on. */
export type Link = DecisionLink | MandateLink;

export interface Chain<L extends Link = Link> {
  /** Root first, ending with the Mandate asked about. Empty for a Decision. */
  mandates: (L & MandateLink)[];
  /** One, unless the Mandates disagree about their Decision. */
  decisions: (L & DecisionLink)[];
  /** Ids that the walk needed and did not find. */
  missing: string[];
  /** The walk met a cycle, a tenth Mandate or an object of the wrong type. No later record can complete such a chain. */
  broken: boolean;
}

export function linkOf(record: Decision | Mandate): Link {
  const base = { id: record.id, digest: signedDigestOf(record), key: proofOf(record).verificationMethod };
  if (record.type === 'decision') {
    return {
      ...base,
      kind: 'decision',
      principal: record.principal.id,
      organization: record.principal.organization,
    };
  }
  const { issuer, subject, decisionRef, parentMandateRef: parentRef } = record;
  return { ...base, kind: 'mandate', issuer, subject, decisionRef, parentRef };
}

/** Walks from a Mandate or Decision up through whatever `find` knows. */
export function walkChain<L extends Link>(id: string, find: (id: string) => L | undefined): Chain<L> {
  const chain: Chain<L> = { mandates: [], decisions: [], missing: [], broken: false };
  const follow = <K extends Link['kind']>(ref: string, kind: K) => {
    const link = find(ref);
    if (link?.kind === kind) return link as L & Extract<Link, { kind: K }>;
    if (link) chain.broken = true;
    else chain.missing.push(ref);
    return undefined;
  };

  const isDecision = find(id)?.kind === 'decision';
  for (let ref = isDecision ? undefined : id; ref !== undefined;) {
    if (chain.mandates.length === MAX_CHAIN_LENGTH || chain.mandates.some((seen) => seen.id === ref)) {
      chain.broken = true;
      break;
    }
    const mandate: (L & MandateLink) | undefined = follow(ref, 'mandate');
    if (mandate) chain.mandates.unshift(mandate);
    ref = mandate?.parentRef;
  }
  const decisionRefs = isDecision ? [id] : unique(chain.mandates.map((mandate) => mandate.decisionRef));
  chain.decisions = decisionRefs.flatMap((ref) => follow(ref, 'decision') ?? []);
  return chain;
}

export const linksOf = <L extends Link>(chain: Chain<L>): L[] => [...chain.decisions, ...chain.mandates];

/** The id of the Decision that a link is, or names. */
export const decisionIdOf = (link: Link): string => (link.kind === 'decision' ? link.id : link.decisionRef);

/** Whether the chain is complete, from its last Mandate up to its Decision. */
export const isWhole = (chain: Chain): boolean => !chain.broken && chain.missing.length === 0;

/** A digest of a chain's signed bytes. With it a receiver can tell if the ledger has different records under the same ids. */
export const chainDigestOf = (chain: Chain): string => digestOf(linksOf(chain).map((link) => link.digest));

/** The chain of `id` among records that the caller holds. */
export function chainAmong(id: string, records: readonly (Decision | Mandate)[]): Chain {
  const links = new Map(records.map((record) => [record.id, linkOf(record)]));
  return walkChain(id, (ref) => links.get(ref));
}
