import type { ActionSummary } from '#approvals';
import type { Decision, Mandate } from '#hacp';
import {
  endingInWords,
  localTime,
  ONLY_RESERVED_COUNTS,
  termsInWords,
  unreservedWarning,
  usageUnder,
  usedOnly,
  valueInWords,
} from '#inbox';
import { hasTotals, type Status } from '#rules';
import type { Check, CheckedAuthority } from './authority.js';
import { brief, listed, rows, sentence, type Row } from './layout.js';

const CHECKS: Record<Check, string> = {
  THIS_KEY: 'checked: signed with this key',
  OTHER_DEVICE: 'checked against a key that the service lists as yours',
  UNCHECKED: 'not checked: it is by a key that is not yours',
  FALSE: 'FALSE: the signature or the chain does not hold, so the service is lying or damaged',
};

export const SERVICES_WORD =
  "Statuses, usage and actions are the service's word. An export from the ledger proves them.";

/** A Decision and its Mandates. `numberOf` gives what the person types for one of them, in place of its id. */
export function authorityLines(
  authority: CheckedAuthority,
  width: number,
  numberOf?: (id: string) => number,
): string[] {
  const { decision, status, check, mandates, moreMandates } = authority;
  const warning = unreservedWarning(authority);
  // An id has a line of its own, so that it is not wrapped and can be copied.
  const block = (kind: string, id: string, checked: Check, more: Row[]): string[] => [
    ...listed(numberOf ? `${numberOf(id)}. ${kind}` : kind, id, width),
    ...rows(
      [{ mark: checked === 'FALSE' ? 'FALSE' : '', label: 'Signature', text: CHECKS[checked] }, ...more],
      width,
    ),
  ];
  const { principal, intent } = decision;
  const mandateRows = (mandate: Mandate, state: Status): Row[] => [
    { label: 'Status', text: statusInWords(state, mandate.notAfter) },
    ...usageRows(authority, mandate, statusInWords(state, mandate.notAfter) !== 'not revoked'),
    ...(mandate.parentMandateRef === undefined ? [] : [{ label: 'Passed on by', text: mandate.issuer }]),
    ...termsInWords({ principal, intent, constraints: mandate.constraints, mandate }).filter(({ path }) =>
      /^\/(mandate|constraints|intent\/(type|parameters))/.test(path),
    ),
  ];
  return [
    ...block('Decision', decision.id, check, [
      { label: 'Status', text: statusInWords(status) },
      { label: 'Described as', text: brief(intent.statement, 200) },
      ...usageRows(authority, decision, status === 'REVOKED'),
      ...(warning ? [{ mark: 'WARNING', label: '  note', text: warning }] : []),
      ...(!warning && hasTotals(decision) ? [{ label: '  note', text: ONLY_RESERVED_COUNTS }] : []),
    ]),
    ...mandates.flatMap((each) =>
      block('Mandate', each.mandate.id, each.check, mandateRows(each.mandate, each.status)),
    ),
    ...(moreMandates ? sentence('There are more Mandates. Revoking the Decision ends them all.', width) : []),
    '',
  ];
}

function usageRows(authority: CheckedAuthority, record: Decision | Mandate, hasEnded: boolean): Row[] {
  const lines = usageUnder(authority, record);
  if (!lines)
    return [
      { label: 'Used', text: 'not read. To ask for this Decision alone: hacp-ledger inbox agents DECISION' },
    ];
  return lines.map((line) => ({
    mark: line.state === 'passed' ? 'PASSED' : '',
    label: `${line.label}, all together`,
    text: hasEnded ? usedOnly(line) : line.text,
  }));
}

export function actionLines(action: ActionSummary, width: number): string[] {
  const { time, verdict, unverified, amount, agent, target, receiver } = action;
  const parts = [
    `${localTime(time)}${unverified ? ' (receiver not verified)' : ''}`,
    amount && valueInWords(amount),
    action.action,
    agent && `by ${agent}`,
    `at ${target ?? receiver}`,
  ];
  return [
    ...listed(verdict.padEnd(6), parts.flatMap((part) => (part ? brief(part, 120) : [])).join(', '), width),
    // These have a bullet of their own, so that an agent's text cannot pass for them.
    ...endingInWords(action).flatMap(({ text, isWarning }) =>
      listed(isWarning ? '     !' : '     -', text, width),
    ),
  ];
}

function statusInWords(status: Status, notAfter?: string): string {
  if (status !== 'NOT_REVOKED') return status === 'REVOKED' ? 'revoked' : 'unknown to the ledger';
  return notAfter !== undefined && Date.parse(notAfter) <= Date.now() ? 'ended' : 'not revoked';
}
