import { totalsWithoutRoom, type ReviewedAction } from '#approvals';
import { ActionEnvelope, isObject, PASSED_CHECKS } from '#hacp';
import { LIMIT_LABELS, usageInWords } from '#limit-words';
import { moneyOf, unique } from '#rules';
import { localTime, shown, valueInWords, type TermLine } from './terms-in-words.js';

/** An action under review in plain words. Every text is whole, and has no invisible character. */
export interface ActionInWords {
  /** Who would do what, where and for how much. */
  headline: TermLine[];
  /** Every other parameter, and every member that HACP does not define. */
  parameters: TermLine[];
  /** Why the receiver asks. */
  reasons: string[];
  /** The Decision that it would be done under, and what is used and left of the totals. */
  authority: TermLine[];
  warnings: string[];
}

/** A longer label would be repeated for each value below it, so that value is shown whole, as JSON. */
const LABEL_CHARACTERS = 60;

export function actionInWords(action: ReviewedAction): ActionInWords {
  const { envelope, receipt, decision, mandates, totals } = action;
  const { type, target, parameters, ...moreOfAction } = envelope.action;
  const { amount, quantity, ...others } = parameters;
  const more = Object.entries(envelope).filter(([name]) => !Object.hasOwn(ActionEnvelope.shape, name));
  const passedOnBy = mandates.slice(1).map(({ issuer }) => issuer);
  return {
    headline: [
      line('/verifier', 'Receiver', receipt.verifier),
      line('/action/target', 'At', target),
      amountLine(amount),
      ...(quantity === undefined
        ? []
        : [line('/action/parameters/quantity', 'Quantity', valueInWords(quantity))]),
      line('/action/type', 'Action', type),
      line('/agent', 'Agent', envelope.agent),
    ],
    parameters: [
      ...Object.entries(others).flatMap(([name, value]) => linesOf(nameInWords(name), value)),
      ...Object.entries(moreOfAction).map((member) => extraLine('action', member)),
      ...more.map((member) => extraLine('envelope', member)),
    ],
    reasons: reasonsInWords(action),
    authority: [
      line('/intent/statement', 'Described as', decision.intent.statement),
      ...totalLines(action),
      line('/attestation', 'Signed', localTime(decision.attestation.attestedAt)),
      line('/id', 'Decision', decision.id),
      ...(passedOnBy.length > 0 ? [line('/issuers', 'Passed on by', passedOnBy.join(', then '))] : []),
    ],
    warnings: totals.some(({ usage }) => totalsWithoutRoom(usage, envelope).length > 0)
      ? ['A total has no room for this just now, and your approval does not raise it.']
      : [],
  };
}

function amountLine(amount: unknown): TermLine {
  const path = '/action/parameters/amount';
  if (amount === undefined)
    return line(path, 'Amount', 'None is stated', 'That does not mean that it is free.');
  const caution = moneyOf(amount) ? undefined : 'This cannot be read as a sum of money.';
  return line(path, 'Amount', valueInWords(amount), caution);
}

const totalLines = ({ decision, totals }: ReviewedAction): TermLine[] =>
  totals.flatMap(({ id, usage }, i) =>
    usageInWords(
      usage,
      totals.slice(0, i).map((above) => above.usage),
    ).map(({ name, text }) =>
      line(
        `/totals/${i}/${name}`,
        `${LIMIT_LABELS[name]}${id === decision.id ? '' : ', as passed on'}`,
        `${text}, before this action`,
      ),
    ),
  );

const extraLine = (holder: string, [name, value]: [string, unknown]): TermLine =>
  line(
    `/${holder}/${JSON.stringify(name)}`,
    `Also in the ${holder}: ${JSON.stringify(name)}`,
    valueInWords(value),
  );

/** One line for each value inside an object, or inside a list of objects. */
function linesOf(label: string, value: unknown): TermLine[] {
  const parts: [string, unknown][] = Array.isArray(value)
    ? value.some(isObject)
      ? value.map((item, i) => [`${label}[${i}]`, item])
      : []
    : isObject(value) && !moneyOf(value)
      ? Object.entries(value).map(([name, member]) => [`${label}.${nameInWords(name)}`, member])
      : [];
  return parts.length > 0 && label.length <= LABEL_CHARACTERS
    ? parts.flatMap(([name, part]) => linesOf(name, part))
    : [line(`/action/parameters/${label}`, label, valueInWords(value))];
}

/** Our own labels start with a capital, so any name that could pass for one, or for a path, is quoted. */
const nameInWords = (name: string): string => (/^[a-z][\w-]*$/.test(name) ? name : JSON.stringify(name));

function reasonsInWords(action: ReviewedAction): string[] {
  const reasons = unique(action.receipt.reasonCodes)
    .filter((code) => !PASSED_CHECKS.includes(code))
    .map((code) => reasonInWords(code, action));
  return reasons.length > 0 ? reasons.map(spelledOut) : ['It gives no reason.'];
}

function reasonInWords(code: string, { decision, mandates }: ReviewedAction): string {
  const [, kind, name = ''] = /^(CONSTRAINT|INTENT)_REQUIRES_EVALUATOR:([^]*)$/.exec(code) ?? [];
  const terms = (kind === 'INTENT' ? decision.intent.parameters : mandates.at(-1)?.constraints) ?? {};
  if (kind && Object.hasOwn(terms, name))
    return `It cannot tell whether this keeps to the term ${JSON.stringify(name)}: ${valueInWords(terms[name])}. Approving says that it does.`;
  if (code === 'DECISION_SUPERSEDED')
    return 'You have since signed a Decision that follows on from this one.';
  if (code === 'AMOUNT_ABOVE_REVIEW_THRESHOLD')
    return 'The amount is more than it accepts without asking you.';
  if (code === 'TOOL_ALWAYS_REVIEWED') return 'It asks you about every call to this tool.';
  return `It gives the reason ${JSON.stringify(code)}.`;
}

/** Variation selectors, fillers and half characters draw nothing, so a parameter could carry a hidden message in them. */
const spelledOut = (text: string): string =>
  shown(text).replace(
    /[\p{Default_Ignorable_Code_Point}\p{Cs}]/gu,
    (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
  );

const line = (path: string, label: string, text: string, caution?: string): TermLine => ({
  path,
  label: spelledOut(label),
  text: spelledOut(text),
  caution,
});
