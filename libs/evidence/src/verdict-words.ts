import { cut } from '#hacp';
import { listed } from '#audit';
import type { Predecessor } from '#rules';
import { counted } from './plural.js';
import type { Confirmed } from './bundle-confirmations.js';
import type { BundleReport, BundleSummary } from './bundle-report.js';
import { limitsOf } from './bundle-scope.js';
import { describeErased, describeExtent, describeUncompared, lacksErased } from './erasure-words.js';

// The command, the report and the console all word a verdict with these functions, so that none can say less.

/** What a verdict covers. Each member is a phrase that can stand beside its name in a table. */
export interface ScopeInWords {
  filters: string;
  period: string;
  /** How many actions were judged, and how many could not be and why. */
  actions: string;
  /** Whether anything can have been left out. */
  completeness: string;
  /** What is erased, when and why, if the query may select any of it. */
  erased?: string;
  /** The optional checks that ran. */
  checks: string;
  /** What to try, if there was nothing to judge. */
  hint?: string;
}

/**
 * States a verdict's scope.
 *
 * @example
 * describeScope(report.summary).actions; // '25 of 26 actions judged, and 1 could not be (1 envelope with no Receipt)'
 */
export function describeScope(summary: BundleSummary): ScopeInWords {
  return {
    filters: filtersOf(summary.query).join(', ') || 'none',
    period: hasPeriod(summary.query) ? periodOf(summary.query) : `all time, up to ${summary.asOf}`,
    actions: describeActions(summary),
    completeness: describeCompleteness(summary),
    erased: summary.erased && describeErased(summary.erased),
    checks: checksOf(summary).join('; ') || 'the standard ones only',
    hint: summary.actions.total === 0 ? hintFor(summary) : undefined,
  };
}

/** The result, in words that follow "authentic". It is "no violation" only if some action was judged, some ALLOW if there is one, and nothing is erased. */
export function describeResult({ passed, findings, summary }: BundleReport & { authentic: true }): string {
  const violations = findings.filter(({ severity }) => severity === 'violation').length;
  const declared = summary.erased?.violations ?? 0;
  const found = [
    violations > 0 && counted(violations, 'VIOLATION', 'VIOLATIONS'),
    declared > 0 && counted(declared, 'ERASED VIOLATION', 'ERASED VIOLATIONS'),
  ].filter(Boolean);
  if (found.length > 0) return found.join(' and ');
  const result = lacksErased(summary) ? resultOfRest(summary) : unjudgedResult(summary);
  if (passed) return result ?? 'no violation';
  return result ? `${result}, which FAILS --strict` : 'no violation, but FAILS --strict';
}

function unjudgedResult({ actions: { total, judged }, allows, replayed }: BundleSummary): string | undefined {
  if (total === 0) return 'nothing to judge';
  if (judged === 0) return 'no action could be judged';
  return allows > 0 && replayed === 0 ? 'no ALLOW could be judged' : undefined;
}

const resultOfRest = (summary: BundleSummary): string =>
  `records are ERASED, and of the rest ${unjudgedResult(summary)?.replace('nothing', 'there is nothing') ?? 'none breaks a rule'}`;

/** What a verdict covers, in words that follow "covers". */
export function describeCoverage(summary: BundleSummary): string {
  const { wholeLog, size, query, withheldCoop, erased } = summary;
  const limits = [...filtersOf(query), ...pairsOf({ from: query.from, to: query.to })];
  const clock = hasPeriod(query) ? ` ${clockOf(query)}` : '';
  const scope = wholeLog
    ? `the whole log at size ${size}`
    : `only ${limits.join(', ')}${clock}, and ${describeCompleteness(summary)}`;
  return [
    scope,
    erased && describeExtent(erased, wholeLog),
    withheldCoop > 0 &&
      `the content of ${counted(withheldCoop, 'Co-Op entry', 'Co-Op entries')} is not checked`,
  ]
    .filter(Boolean)
    .join('; ');
}

/** What a reader must know about a successor log. */
export const describePredecessor = ({ verifierKey, size }: Predecessor): string =>
  `from the first ${size} entries of ${verifierKey.split('+')[0]}; later ones may be missing`;

/**
 * Says how a Decision is tied to a confirmation.
 *
 * @example
 * for (const tie of report.summary.confirmations) console.log(describeTie(tie));
 */
export function describeTie(tie: Confirmed): string {
  const { decisionId, decisionIndex, confirmationIndex, approvalIndex, termsDigest, sharedWith } = tie;
  const roots = (within: boolean) =>
    tie.rootMandates.filter(({ withinTerms }) => withinTerms === within).map(({ id }) => id);
  const [within, wider] = [roots(true), roots(false)];
  return [
    `${cut(decisionId)} (entry ${decisionIndex}) is tied to the confirmation in Co-Op entry ${confirmationIndex}, approved in entry ${approvalIndex}, with the termsDigest ${termsDigest}`,
    within.length > 0 && `within those terms: the root Mandate ${listed(within)}`,
    wider.length > 0 && `BEYOND those terms: the root Mandate ${listed(wider)}`,
    sharedWith.length > 0 && `made from the same confirmation: ${listed(sharedWith)}`,
  ]
    .filter(Boolean)
    .join('; ');
}

type Query = BundleSummary['query'];

const pairsOf = (query: Query): string[] =>
  limitsOf(query)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${cut(String(value))}`);

const filtersOf = ({ from, to, parties, ...others }: Query): string[] => [
  ...pairsOf(others),
  ...pairsOf({ parties }).map((pair) => `${pair} (what the exporter's token may read)`),
];

const hasPeriod = ({ from, to }: Query): boolean => (from ?? to) !== undefined;

const clockOf = ({ clock }: Query): string =>
  clock === 'claimed' ? "by the records' own clocks" : "by the ledger's clock";

function periodOf(query: Query): string {
  const { from, to } = query;
  const bounds = [from && `from ${cut(from)}`, to && `before ${cut(to)}`].filter(Boolean);
  return `${bounds.join(' and ')}, ${clockOf(query)}`;
}

function describeActions({ actions }: BundleSummary): string {
  const { total, judged, unjudged, notReplayed, withoutReceipt, receiptNotSelected } = actions;
  if (total === 0) return 'no action is selected';
  const reasons = [
    notReplayed > 0 && `${counted(notReplayed, 'ALLOW')} not fully replayed`,
    withoutReceipt > 0 && `${counted(withoutReceipt, 'envelope')} with no Receipt`,
    receiptNotSelected > 0 && `${counted(receiptNotSelected, 'envelope')} whose Receipts are not selected`,
  ].filter(Boolean);
  const done = `${judged.toLocaleString('en')} of ${counted(total, 'action')} judged`;
  return unjudged === 0
    ? done
    : `${done}, and ${unjudged.toLocaleString('en')} could not be (${reasons.join(', ')})`;
}

function describeCompleteness({ wholeLog, erased, checks: { against } }: BundleSummary): string {
  if (wholeLog) return `proved: the bundle holds the whole log${erased ? ', apart from what is erased' : ''}`;
  if (against?.erased) return describeUncompared(against.erased, against.size);
  if (erased) return 'not complete after an erasure';
  return against
    ? `proved complete against the whole log at size ${against.size}`
    : "on the ledger's word that nothing is left out";
}

function checksOf({ checks, witnesses }: BundleSummary): string[] {
  const { strict, wholeLog, expectedReceipts, trustedKeys, against } = checks;
  return [
    strict && 'strict',
    wholeLog && 'the whole log was demanded',
    expectedReceipts !== undefined && `reconciled with ${counted(expectedReceipts, 'expected Receipt')}`,
    trustedKeys !== undefined && `${counted(trustedKeys, 'trusted key')} in place of the ledger's registry`,
    witnesses.length > 0 && `cosigned by ${counted(witnesses.length, 'witness', 'witnesses')}`,
    against !== undefined && `compared with the whole log at size ${against.size}`,
  ].filter((check) => check !== false);
}

const hintFor = ({ query }: BundleSummary): string | undefined =>
  query.party === undefined
    ? undefined
    : '--party selects only what a party signed or is named in. For what was done in its name, export with --principal; for what an agent did, with --agent';
