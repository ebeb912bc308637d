import { cut, digestOf, type Decision, type Mandate } from '#hacp';
import type { DecisionLink, Link } from '../chain.js';
import {
  confirmedTermsOf,
  decisionDifferences,
  isConfirmation,
  mandateExcesses,
  type Terms,
} from '../confirmation.js';
import { Approvals, type Asked } from './approval.js';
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

/** What is kept of a cited confirmation. */
interface Cited extends Asked {
  digest: string;
  /** Where the Decision differs from its terms. Absent if those are malformed, or its `termsDigest` is of other terms. */
  differences?: string[];
}

/** An honest Decision cites one. Each may be as large as a Co-Op entry, and is kept for as long as roots are compared. */
const MAX_TERMS_KEPT = 16;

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
  private readonly digests: string[] = [];
  private readonly approvals = new Approvals();
  private readonly confirmations: Cited[] = [];
  private readonly kept: (Cited & Pick<Terms, 'mandate'> & { termsDigest: string })[] = [];

  /** `citesLaterEntries` says that it also cites Co-Op entries that were logged after it, which are no evidence. */
  constructor(
    private readonly decision: Decision,
    private readonly index: number,
    private readonly citesLaterEntries = false,
  ) {}

  /** Takes the next cited entries of the log. Together they may not fit in memory, so none is kept. */
  add(linked: readonly LinkedEvidence[]): this {
    for (const link of [...linked].sort((a, b) => a.index - b.index)) {
      const { digest, entry } = link;
      this.digests.push(digest);
      this.approvals.add(link);
      if (!entry || !isConfirmation(entry.payload)) continue;
      const terms = confirmedTermsOf(entry.payload);
      const differences = terms && decisionDifferences(this.decision, terms);
      const cited = { ...this.approvals.ask(link, entry), digest, differences };
      this.confirmations.push(cited);
      if (terms && this.kept.length < MAX_TERMS_KEPT)
        this.kept.push({ ...cited, mandate: terms.mandate, termsDigest: digestOf(terms) });
    }
    return this;
  }

  /** Whether a root Mandate has anything to be compared with. */
  get hasTerms(): boolean {
    return this.kept.length > 0;
  }

  /** The findings about the Decision itself. The last of a violation's `related` is the confirmation's digest. */
  findings(): Finding[] {
    const { decision, digests, approvals } = this;
    const [about, name] = [{ id: decision.id, index: this.index }, `The Decision ${cut(decision.id)}`];
    if (this.confirmations.length === 0) {
      const isUnbound = (digests.length > 0 || this.citesLaterEntries) && approvals.areAllDisclosed;
      const message = `${name} cites Co-Op entries, but no confirmation that was logged before it. Nothing ties its terms to what the person was asked.`;
      return isUnbound ? [finding('EVIDENCE_NOT_BOUND', about, digests, message)] : [];
    }
    return this.confirmations.flatMap((cited) => {
      const { index, digest, differences } = cited;
      const { fault } = approvals.of(cited);
      const cites = `${name} cites the confirmation in Co-Op entry ${index}`;
      const unapproved = fault && `${cites}, and no approval of it: ${fault}.`;
      const differ = differences
        ? differences.length > 0 && `${cites}, and differs from its terms in: ${differences.join(', ')}.`
        : `${cites}, which is malformed, or whose termsDigest is not the digest of its terms.`;
      return [
        ...(unapproved ? [finding('EVIDENCE_NOT_AN_ACCEPTANCE', about, [digest], unapproved)] : []),
        ...(differ ? [finding('EVIDENCE_TERMS_DIFFER', about, [digest], differ)] : []),
      ];
    });
  }

  /** The finding about a Mandate for which `isOwnRoot` holds, if it is wider than a confirmation. */
  findingAbout(root: Mandate, index: number): Finding | undefined {
    const { decision } = this;
    for (const cited of this.kept) {
      const excesses = mandateExcesses(root, decision, cited);
      if (excesses.length === 0) continue;
      return finding(
        'EVIDENCE_TERMS_DIFFER',
        { id: root.id, index },
        [decision.id, cited.digest],
        `The root Mandate ${cut(root.id)} goes beyond the confirmation in Co-Op entry ${cited.index}, which its Decision ${cut(decision.id)} cites, in: ${excesses.join(', ')}.`,
      );
    }
    return undefined;
  }

  /** None, if the Decision is at odds with any confirmation that it cites. */
  ties(): ConfirmationTie[] {
    if (this.findings().length > 0) return [];
    const about = { decisionId: this.decision.id, decisionIndex: this.index };
    return this.kept.flatMap((cited) => {
      const { index: confirmationIndex, termsDigest } = cited;
      const { approval: approvalIndex } = this.approvals.of(cited);
      return approvalIndex === undefined ? [] : [{ ...about, confirmationIndex, approvalIndex, termsDigest }];
    });
  }
}
