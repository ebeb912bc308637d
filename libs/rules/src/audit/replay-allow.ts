import {
  chainFaults,
  cut,
  scopeFault,
  validityFault,
  type ActionEnvelope,
  type Decision,
  type Mandate,
  type Profile,
} from '#hacp';
import { chainDenials } from '../action-denial.js';
import { amountOf, describeMoney, moneyOf } from '../action-summary.js';
import { hasTotals } from '../budget.js';
import { isWhole, linksOf, type Chain } from '../chain.js';
import { audienceFault } from './audience.js';
import { finding, listed, type Finding, type FindingCode } from './finding.js';
import { allowed, mandateRefOf, type Action, type AuditFacts, type LinkEntry } from './record.js';
import type { ReviewStanding } from './review-findings.js';

/** Otherwise the findings would number the ALLOWs times the superseding Decisions. */
export const MAX_SUPERSEDERS = 3;

/** A chain's records, with the checks that do not depend on any action done once. */
export class ChainUnderAudit {
  readonly mandates: Mandate[];
  readonly decision?: Decision;
  readonly faults: Record<Profile, string[]>;
  /** The log index of the link that was logged last. */
  readonly lastIndex: number;
  private readonly limited: LinkEntry[];
  private denied?: string[];

  constructor(readonly chain: Chain<LinkEntry>) {
    this.mandates = chain.mandates.map(({ entry }) => entry.record as Mandate);
    const decision = chain.decisions.find(({ id }) => id === this.leaf?.decisionRef)?.entry.record as
      Decision | undefined;
    const isBroken = chain.broken || (chain.decisions.length > 0 && !this.leaf);
    const isRooted = this.mandates[0]?.parentMandateRef === undefined;
    const faultsBy = (profile: Profile) =>
      isBroken
        ? ['INVALID_MANDATE']
        : decision && isRooted
          ? chainFaults(decision, this.mandates, profile)
          : [];
    this.decision = decision;
    this.faults = {
      domain: faultsBy('domain'),
      reference: faultsBy('reference'),
      strict: faultsBy('strict'),
    };
    const isValid = isWhole(chain) && this.faults.domain.length === 0;
    this.limited = isValid ? linksOf(chain).filter(({ entry }) => hasTotals(entry.record)) : [];
    this.lastIndex = Math.max(0, ...linksOf(chain).map(({ entry }) => entry.index));
  }

  get leaf(): Mandate | undefined {
    return this.mandates.at(-1);
  }

  /** The reason codes with which the sequencer refuses any reservation under it. */
  get denials(): string[] {
    const { decision, mandates, faults } = this;
    return (this.denied ??=
      decision && faults.domain.length === 0 ? chainDenials(decision, mandates) : faults.domain);
  }

  /** The links whose totals an envelope counts against. Anyone can name a chain, so it must authorize the agent. */
  totalsOver({ agent }: ActionEnvelope): readonly LinkEntry[] {
    return agent === this.leaf?.subject ? this.limited : [];
  }
}

/** Runs HACP's checks on an ALLOW again, as of its own time, as far as the records at hand go. */
export function replayAllow(
  action: Action,
  under: ChainUnderAudit,
  facts: AuditFacts,
  { approval, faults }: ReviewStanding = { faults: [] },
): Finding[] {
  const { envelope, receipt } = action;
  const { chain, decision, mandates, leaf } = under;
  const mandateRef = mandateRefOf(action);
  const findings: Finding[] = [];
  const report = (code: FindingCode, why: string, more: string[] = []) =>
    findings.push(
      finding(
        code,
        action,
        [...new Set([...(envelope ? [envelope.id] : []), mandateRef, ...more])],
        `${allowed(action)} under ${cut(mandateRef)}, ${why}.`,
      ),
    );

  const missing = [...(envelope ? [] : [`the envelope ${receipt.actionDigest}`]), ...chain.missing];
  if (missing.length > 0)
    report(
      'EVIDENCE_MISSING',
      `which cannot be replayed in full: the evidence lacks ${listed(missing, ' and ')}`,
      chain.missing,
    );

  const stranger = envelope && leaf && envelope.agent !== leaf.subject ? ['MANDATE_SUBJECT_MISMATCH'] : [];
  const timing = { now: action.time, maxEnvelopeAgeMs: approval && Infinity };
  const scopeBy = (profile: Profile) => {
    // Whether a total had room is a question for all the actions together.
    const fault =
      decision &&
      leaf &&
      envelope &&
      scopeFault(decision, leaf, envelope, timing, profile, { countsTotals: true });
    return approval && fault?.verdict === 'REVIEW' ? undefined : fault;
  };
  const actionFaults = (profile: Profile) => ({
    validity: validityFault(mandates, envelope, timing, profile),
    scope: scopeBy(profile),
  });
  // The other profiles accept whatever `strict` accepts, so they are run only if it finds a fault.
  const strict = actionFaults('strict');
  const checks = (profile: Profile) => {
    const { validity, scope } =
      profile !== 'strict' && (strict.validity || strict.scope) ? actionFaults(profile) : strict;
    return { chain: [...under.faults[profile], ...stranger], validity, scope };
  };
  const lenient = checks('domain');
  if (lenient.chain.length > 0)
    report(
      'ALLOW_ON_INVALID_CHAIN',
      `whose chain does not authorize the agent (${listed(lenient.chain)})`,
      mandates.map(({ id }) => id),
    );
  if (lenient.validity)
    report(
      'ALLOW_OUTSIDE_VALIDITY',
      `outside its time: it is valid from ${cut(leaf?.validFrom ?? '')} to ${cut(leaf?.notAfter ?? '')} (${lenient.validity})`,
    );
  if (lenient.scope?.verdict === 'DENY')
    report(
      'ALLOW_OUT_OF_SCOPE',
      `which does not permit it (${listed(lenient.scope.reasonCodes)})${excessOf(envelope, leaf)}`,
    );
  const unjudged = [
    ...under.faults.reference.filter((code) => !lenient.chain.includes(code)),
    ...(lenient.scope?.verdict === 'REVIEW' ? lenient.scope.reasonCodes : []),
  ];
  if (unjudged.length > 0)
    report('NOT_CHECKABLE', `with a constraint that only the receiver can judge (${listed(unjudged)})`);

  for (const fault of faults) report(...fault);

  const misdirected = leaf && audienceFault(action, leaf, facts);
  if (misdirected) report(...misdirected);

  const codesOf = ({ chain, validity, scope }: typeof lenient) => [
    ...chain,
    ...(validity ? [validity] : []),
    ...(scope?.reasonCodes ?? []),
  ];
  const byReference = new Set(codesOf(checks('reference')));
  const stricter = codesOf(checks('strict')).filter((code) => !byReference.has(code));
  if (stricter.length > 0)
    report(
      'STRICTER_RULE',
      `which the reference SDK accepts and a stricter verifier would not (${listed(stricter)})`,
    );

  if (decision?.attestation.assuranceLevel === 'HACP_L0')
    report('LOW_ASSURANCE', `whose Decision ${cut(decision.id)} has the lowest assurance, HACP_L0`, [
      decision.id,
    ]);
  const superseders = (decision && !approval?.request?.isSuperseded ? facts.supersedersOf(decision.id) : [])
    .filter(({ attestedAt }) => attestedAt === undefined || Date.parse(attestedAt) <= action.time)
    .slice(0, MAX_SUPERSEDERS);
  for (const { id } of superseders)
    report('SUPERSEDED_DECISION', `whose Decision ${cut(decision?.id ?? '')} is superseded by ${cut(id)}`, [
      id,
    ]);
  return findings;
}

/** Says by how much an action is over its Mandate's limit, if it is. */
function excessOf(envelope?: ActionEnvelope, leaf?: Mandate): string {
  const [amount, limit] = [envelope && amountOf(envelope), moneyOf(leaf?.constraints.maxAmount)];
  if (!amount || amount.currency !== limit?.currency || amount.value <= limit.value) return '';
  return `: ${describeMoney(amount)} is over its limit of ${describeMoney(limit)}`;
}
