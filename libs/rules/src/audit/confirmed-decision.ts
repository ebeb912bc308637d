import { cut, digestOf, type Decision, type Mandate } from '#hacp';
import type { DecisionLink, Link } from '../chain.js';
import {
  claimsToConfirm,
  confirmedTermsOf,
  decisionDifferences,
  mandateExcesses,
  type Terms,
} from '../confirmation.js';
import { answersAmong, approvalAmong, type ApprovalSearch } from './approval.js';
import { finding, type Finding } from './finding.js';
import type { LinkedEvidence } from './human-evidence.js';

/** Says that a Decision has the very terms of a confirmation, and that the person approved those before it was logged. */
export interface ConfirmationTie {
  decisionId: string;
  decisionIndex: number;
  /** The Co-Op entries. */
  confirmationIndex: number;
  approvalIndex: number;
  termsDigest: string;
}

interface Cited extends ApprovalSearch {
  link: LinkedEvidence;
  /** Absent if the confirmation is malformed, or its `termsDigest` is of other terms. */
  terms?: Terms;
}

/** A stranger can sign a Mandate that names any Decision. It gives no authority, and must not accuse the principal. */
export const isOwnRoot = (link: Link, { id, principal, organization }: DecisionLink): boolean =>
  link.kind === 'mandate' &&
  link.parentRef === undefined &&
  link.decisionRef === id &&
  (link.issuer === principal || link.issuer === organization);

/**
 * Holds a Decision and its root Mandates to each confirmation that it cites. What is not disclosed never makes a
 * violation or a tie. No message quotes a Co-Op entry, so the ledger can give the same ones to any reader.
 */
export class ConfirmedDecision {
  private readonly confirmations: Cited[];

  /** `citesLaterEntries` says that it also cites Co-Op entries that were logged after it, which are no evidence. */
  constructor(
    private readonly decision: Decision,
    private readonly index: number,
    private readonly linked: readonly LinkedEvidence[],
    private readonly citesLaterEntries = false,
  ) {
    const answers = answersAmong(linked.some(({ entry }) => claimsToConfirm(entry?.payload)) ? linked : []);
    this.confirmations = linked.flatMap(({ entry, ...link }) =>
      entry && claimsToConfirm(entry.payload)
        ? [
            {
              link,
              terms: confirmedTermsOf(entry.payload),
              ...approvalAmong(linked, answers, { ...link, entry }),
            },
          ]
        : [],
    );
  }

  /** Whether a root Mandate has anything to be compared with. */
  get hasTerms(): boolean {
    return this.confirmations.some(({ terms }) => terms);
  }

  /** The findings about the Decision itself. The last of a violation's `related` is the confirmation's digest. */
  findings(): Finding[] {
    const { decision, linked } = this;
    const [about, name] = [{ id: decision.id, index: this.index }, `The Decision ${cut(decision.id)}`];
    if (this.confirmations.length === 0) {
      const isUnbound = (linked.length > 0 || this.citesLaterEntries) && linked.every(({ entry }) => entry);
      const message = `${name} cites Co-Op entries, but no confirmation that was logged before it. Nothing ties its terms to what the person was asked.`;
      return isUnbound
        ? [
            finding(
              'EVIDENCE_NOT_BOUND',
              about,
              linked.map(({ digest }) => digest),
              message,
            ),
          ]
        : [];
    }
    return this.confirmations.flatMap(({ link: { index, digest }, terms, fault }) => {
      const cites = `${name} cites the confirmation in Co-Op entry ${index}`;
      const differences = terms && decisionDifferences(decision, terms).join(', ');
      const differ = terms
        ? differences && `${cites}, and differs from its terms in: ${differences}.`
        : `${cites}, which is malformed, or whose termsDigest is not the digest of its terms.`;
      return [
        ...(fault
          ? [
              finding(
                'EVIDENCE_NOT_AN_ACCEPTANCE',
                about,
                [digest],
                `${cites}, and no approval of it: ${fault}.`,
              ),
            ]
          : []),
        ...(differ ? [finding('EVIDENCE_TERMS_DIFFER', about, [digest], differ)] : []),
      ];
    });
  }

  /** The finding about a Mandate for which `isOwnRoot` holds, if it is wider than a confirmation. */
  findingAbout(root: Mandate, index: number): Finding | undefined {
    const { decision } = this;
    for (const { link, terms } of this.confirmations) {
      const excesses = terms ? mandateExcesses(root, decision, terms) : [];
      if (excesses.length === 0) continue;
      return finding(
        'EVIDENCE_TERMS_DIFFER',
        { id: root.id, index },
        [decision.id, link.digest],
        `The root Mandate ${cut(root.id)} goes beyond the confirmation in Co-Op entry ${link.index}, which its Decision ${cut(decision.id)} cites, in: ${excesses.join(', ')}.`,
      );
    }
    return undefined;
  }

  /** None, if the Decision is at odds with any confirmation that it cites. */
  ties(): ConfirmationTie[] {
    if (this.findings().length > 0) return [];
    const about = { decisionId: this.decision.id, decisionIndex: this.index };
    return this.confirmations.flatMap(({ link, terms, approval }) =>
      terms && approval
        ? [
            {
              ...about,
              confirmationIndex: link.index,
              approvalIndex: approval.index,
              termsDigest: digestOf(terms),
            },
          ]
        : [],
    );
  }
}
