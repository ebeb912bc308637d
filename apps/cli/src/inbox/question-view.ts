import { canonicalJson } from '#hacp';
import type { Shape } from '#hcp';
import { counted } from '#plural';
import { brief, listed, quoted, sentence } from './layout.js';
import type { OpenQuestion } from './request.js';

export type Leaf = Exclude<Shape, { type: 'COMPOSITE' }>;

/** A shape, with the keys of the composite fields that lead to it. */
export interface Part {
  shape: Shape;
  path: string[];
}

const KINDS = { request: 'A question', offer: 'An offer', notification: 'A notification' };

/** A shape and all the shapes inside it, in the order in which they are asked. */
export const partsOf = (shape: Shape, path: string[] = []): Part[] => [
  { shape, path },
  ...(shape.type === 'COMPOSITE'
    ? shape.fields.flatMap((field) => partsOf(field.shape, [...path, field.key]))
    : []),
];

export function headingLines({ agent, question: { kind, atom } }: OpenQuestion, width: number): string[] {
  const { rationale } = atom;
  return [
    ...sentence(`${KINDS[kind]} from ${brief(agent, 200)}. No answer to it gives any authority.`, width),
    ...sentence("The agent's reason, which nobody has checked:", width),
    ...quoted(typeof rationale === 'string' ? rationale : Object.values(rationale).join('\n'), width),
  ];
}

/** One shape without its fields. `valueName` is what to call its value. */
export function partLines({ shape, path }: Part, valueName: string, width: number): string[] {
  const lines = [
    '',
    ...(path.length > 0 ? listed('Field', nameOf(path), width) : []),
    ...[shape.label, shape.description].flatMap((text) => (text ? quoted(text, width) : [])),
  ];
  if (shape.type === 'COMPOSITE') return lines;
  const value =
    shape.value === undefined ? [] : [`${valueName}:`, ...quoted(valueText(shape, shape.value), width)];
  return [...lines, ...choiceLines(shape, width), ...value];
}

export const questionLines = (open: OpenQuestion, width: number): string[] => [
  ...headingLines(open, width),
  ...partsOf(open.question.shape).flatMap((part) => partLines(part, valueNameOf(open), width)),
];

export const valueNameOf = ({ question: { kind } }: OpenQuestion): string =>
  ({ request: 'Default', offer: 'Offered', notification: 'Content' })[kind];

/** An answer, leaf by leaf. */
export const answerLines = (whole: Shape, answer: unknown, width: number): string[] =>
  partsOf(whole).flatMap(({ shape, path }) => {
    if (shape.type === 'COMPOSITE') return [];
    const value = path.reduce((inner, key): unknown => Reflect.get(inner as object, key), answer);
    return [
      ...(path.length > 0 ? listed('Field', nameOf(path), width) : []),
      ...quoted(valueText(shape, value), width),
    ];
  });

function choiceLines(shape: Leaf, width: number): string[] {
  if (shape.type === 'DISCRETE')
    return shape.options.flatMap((option, i) => listed(`${i + 1}.`.padStart(5), option, width));
  if (shape.type === 'CONTINUOUS')
    return sentence(
      `A number from ${shape.min} to ${shape.max}${shape.unit ? `, in "${brief(shape.unit)}"` : ''}`,
      width,
    );
  return shape.mimeType === 'text/plain'
    ? []
    : sentence(`Of the type "${brief(shape.mimeType ?? '')}"`, width);
}

function valueText(shape: Leaf, value: unknown): string {
  const text = typeof value === 'string' ? value : canonicalJson(value);
  const isAgentsPage =
    shape.type === 'SYMBOLIC' && /^\s*text\/html\b/i.test(shape.mimeType ?? '') && value === shape.value;
  return isAgentsPage
    ? `(${counted(text.length, 'character')} of HTML, which only the web inbox can open)`
    : text;
}

const nameOf = (path: string[]): string => path.map((key) => JSON.stringify(key)).join(' > ');
