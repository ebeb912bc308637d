import type { CheckedSource, Confirmation } from '#approvals';
import { canonicalJson, isObject, parseAmount, totalsIn } from '#hacp';
import { LIMIT_LABELS, ONLY_IF_RESERVED } from '#limit-words';
import type { Terms } from '#rules';
import { inWords, legible } from '#words';

/** One signed value, in plain words. Its text is whole, and has no control or format character. */
export interface TermLine {
  /** A JSON Pointer into the terms. */
  path: string;
  label: string;
  text: string;
  /** Said in the reported words, typed by the person, or guessed. Absent for who is acting and for whom. */
  origin?: 'said' | 'changed' | 'guessed';
  /** The reported words that it rests on. */
  quote?: string;
  /** Something that the person might wrongly assume. */
  caution?: string;
}

type Line = Omit<TermLine, 'origin' | 'quote'>;

const CONSTRAINTS: Record<string, string> = {
  ...LIMIT_LABELS,
  allowedTargets: 'Only at these addresses',
  notAfter: 'No action after',
};

const EXACTLY = 'Each action must have exactly this. It is no total, and cannot be split among actions.';

/** Text in full, with anything invisible spelled out. */
export const shown = (text: string): string => legible(text, Infinity);

/** A time as the reader's own clock shows it, with the zone. */
export const localTime = (time: string): string =>
  new Date(time).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'long' });

/** Every member of the terms, so that nothing is signed unseen. */
export function termsInWords(terms: Terms): TermLine[] {
  const { id, type, organization, ...moreOfPrincipal } = terms.principal;
  const { type: action, statement, parameters = {}, ...moreOfIntent } = terms.intent;
  const { subject, audience, notAfter, maxDelegationDepth: depth } = terms.mandate;
  const lines: (Line | false | undefined)[] = [
    line('/mandate/subject', 'Agent', subject),
    line('/intent/type', 'May do', action),
    line(
      '/intent/statement',
      'Described as',
      statement,
      'Receivers enforce the other lines, not this description.',
    ),
    ...Object.entries(parameters).map(([name, value]) =>
      line(
        pointer('/intent/parameters', name),
        `${quoted(name)} must be`,
        valueInWords(value),
        name === 'amount' || name === 'quantity' ? EXACTLY : undefined,
      ),
    ),
    ...constraintLines(terms.constraints),
    line('/mandate/audience', 'Only with', audience.map(listItem).join(', ')),
    line('/mandate/notAfter', 'Until', localTime(notAfter)),
    line('/mandate/maxDelegationDepth', 'May pass it on', delegationInWords(depth)),
    terms.supersedes &&
      line('/supersedes', 'Follows on from', valueInWords(terms.supersedes), 'This does not revoke those.'),
    line('/principal/id', type === 'HUMAN' ? 'In the name of' : 'In the name of the institution', id),
    organization !== undefined &&
      line('/principal/organization', 'Organization', organization, 'It can see, use and revoke this too.'),
    ...otherLines('/principal', moreOfPrincipal),
    ...otherLines('/intent', moreOfIntent),
  ];
  return lines.filter((each) => !!each);
}

/** The same, with where each value comes from. A value counts as said only if every source that covers it says so. */
export function confirmationInWords({ terms, fieldSources, communication }: Confirmation): TermLine[] {
  return termsInWords(terms).map((each) => {
    if (/^\/(principal|mandate\/subject|intent\/statement)/.test(each.path)) return each;
    const sources = fieldSources.filter(({ path }) => `${path}/`.startsWith(`${each.path}/`));
    const words = sources.flatMap(({ location }) =>
      location ? [shown(communication.slice(location.start, location.end))] : [],
    );
    return { ...each, origin: originOf(sources), quote: [...new Set(words)].join(' … ') || undefined };
  });
}

/** Any JSON value. Text is in quotation marks, so that it cannot pass for a number, a list or our own words. */
export function valueInWords(value: unknown): string {
  const isMoney =
    isObject(value) &&
    Object.keys(value).length === 2 &&
    typeof value.currency === 'string' &&
    /^[A-Z]{3}$/.test(value.currency) &&
    parseAmount(value.value) !== undefined;
  return isMoney ? inWords(value) : shown(canonicalJson(value));
}

/** The totals come first, and what holds for all of them is said once, after the last. */
function constraintLines(constraints: Terms['constraints']): Line[] {
  const totals = totalsIn(constraints);
  return [...new Set([...totals, ...Object.keys(constraints)])].map((name) =>
    constraintLine(name, constraints[name], name === totals.at(-1) ? ONLY_IF_RESERVED : undefined),
  );
}

function constraintLine(name: string, value: unknown, caution?: string): Line {
  const path = pointer('/constraints', name);
  const label = Object.hasOwn(CONSTRAINTS, name) && CONSTRAINTS[name];
  if (label)
    return line(path, label, Array.isArray(value) ? listInWords(value) : valueInWords(value), caution);
  return Array.isArray(value)
    ? line(path, `${quoted(name)} must be one of`, listInWords(value))
    : line(path, `${quoted(name)} must be exactly`, valueInWords(value));
}

function originOf(sources: CheckedSource[]): TermLine['origin'] {
  if (sources.length === 0 || sources.some(({ basis }) => basis === 'INFERRED')) return 'guessed';
  return sources.some(({ method }) => method === 'person') ? 'changed' : 'said';
}

function delegationInWords(depth: number): string {
  if (depth === 0) return 'No';
  return depth === 1 ? 'Yes, to sub-agents' : `Yes, to sub-agents and theirs, ${depth} levels down`;
}

const otherLines = (at: string, members: object): Line[] =>
  Object.entries(members).map(([name, value]) =>
    line(
      pointer(at, name),
      `Also signed: ${quoted(name)}`,
      valueInWords(value),
      'Receivers do not enforce this.',
    ),
  );

const line = (path: string, label: string, text: string, caution?: string): Line => ({
  path,
  label,
  text: shown(text),
  caution,
});

const listInWords = (values: unknown[]): string => values.map(valueInWords).join(', ') || '(nothing)';
const listItem = (name: string): string => (/[\s,"]/.test(name) ? JSON.stringify(name) : name);
const quoted = (name: string): string => shown(JSON.stringify(name));
const pointer = (at: string, name: string): string =>
  `${at}/${name.replace(/~/g, '~0').replace(/\//g, '~1')}`;
