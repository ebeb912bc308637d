import { parseJson } from '#hacp';
import { answerFault, type CompositeShape, type Shape } from '#hcp';
import { readingsOf } from '#inbox';
import { capitalized } from '#words';

export type Leaf = Exclude<Shape, CompositeShape>;

/** What stands in one leaf's control: the options that are chosen, or the text that is typed. */
export interface Draft {
  chosen?: string[];
  text?: string;
  isJson?: boolean;
}

/** By leaf, not by key, so that no key of an agent's ever names a member of ours. A leaf with no entry has its default. */
export type Drafts = ReadonlyMap<Leaf, Draft>;

/** The state of a whole question's controls. */
export interface Form {
  drafts: Drafts;
  change: (changes: Iterable<[Leaf, Draft]>) => void;
  /** Whether a leaf only shows its value. */
  isFixed: (leaf: Leaf) => boolean;
  showsFaults: boolean;
}

export type Reading = { value: unknown; fault?: undefined } | { value?: undefined; fault: string };

/** Anything that a text box would hide or rewrite. */
const UNTYPABLE = /(?![\n\t])[\p{C}\p{Zl}\p{Zp}]/u;

/** The draft that reads back as exactly this value. */
export function draftOf(leaf: Leaf, value: unknown = leaf.value): Draft {
  if (leaf.type === 'DISCRETE') return { chosen: [value ?? []].flat() as string[] };
  if (leaf.type === 'CONTINUOUS') return { text: typeof value === 'number' ? String(value) : '' };
  if (value === undefined) return { text: '', isJson: /[/+]json\b/.test(leaf.mimeType ?? '') };
  return typeof value === 'string' && !UNTYPABLE.test(value)
    ? { text: value }
    : { text: jsonText(value), isJson: true };
}

/** JSON in which invisible characters are escapes, so that it can be read and edited without loss. */
export const jsonText = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(new RegExp(UNTYPABLE, 'gu'), escaped);

export const escaped = (char: string): string =>
  char.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The answer that the drafts make, or the first reason why they make none. */
export function read(shape: Shape, drafts: Drafts): Reading {
  if (shape.type !== 'COMPOSITE') return readLeaf(shape, drafts.get(shape) ?? draftOf(shape));
  const fields = shape.fields.map(({ key, shape: inner }) => [key, read(inner, drafts)] as const);
  const faulty = fields.find(([, { fault }]) => fault !== undefined);
  return faulty?.[1] ?? { value: Object.fromEntries(fields.map(([key, { value }]) => [key, value])) };
}

export function readLeaf(leaf: Leaf, { chosen = [], text = '', isJson }: Draft): Reading {
  if (leaf.type === 'DISCRETE')
    return leaf.multiSelect
      ? { value: chosen }
      : chosen.length > 0
        ? { value: chosen[0] }
        : { fault: 'Choose one.' };
  if (leaf.type === 'SYMBOLIC') return isJson ? readJson(leaf, text) : { value: text };
  const numbers = numbersIn(text);
  if (numbers.length > 1) return { fault: `This can be read in two ways. Write ${numbers.join(' or ')}.` };
  return checked(leaf, numbers[0]);
}

/** Any valid answer to any shape can be written this way. */
export function readJson(shape: Shape, text: string): Reading {
  if (text.trim() === '') return { fault: 'Write some JSON, such as {}.' };
  try {
    return checked(shape, parseJson(text));
  } catch (error) {
    return { fault: capitalized((error as Error).message) };
  }
}

function checked(shape: Shape, value: unknown): Reading {
  const fault = answerFault(shape, value);
  return fault ? { fault: `${[...fault.path, capitalized(fault.reason)].join(': ')}.` } : { value };
}

/** A point is always the decimal point here, as in the range that is shown, or 3.142 could not be typed. */
function numbersIn(typed: string): number[] {
  const [, sign, digits = ''] = /^([-−+]?)(.*)$/.exec(typed.trim()) ?? [];
  const readings = /^(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(digits) ? [digits] : readingsOf(digits);
  return readings.map((reading) => Number(sign && sign !== '+' ? `-${reading}` : reading));
}
