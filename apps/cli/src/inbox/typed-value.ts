import { parseJson, Refusal } from '#hacp';
import { answerFault, type Shape } from '#hcp';
import type { Leaf } from './question-view.js';

export const invalidAnswer = (why: string): Refusal => new Refusal('INVALID_ANSWER', why);

const wantsJson = (leaf: Leaf): boolean =>
  leaf.type === 'SYMBOLIC' && /[/+]json\s*(;|$)/i.test(leaf.mimeType ?? '');

export function promptFor(leaf: Leaf): string {
  if (leaf.type === 'DISCRETE') return leaf.multiSelect ? 'Option numbers, or none: ' : 'Option number: ';
  return leaf.type === 'CONTINUOUS' ? 'Number: ' : wantsJson(leaf) ? 'JSON: ' : 'Text: ';
}

/** Reads what a person has typed for one leaf. Options go by number alone, since an option's text may be a number too. */
export function typedValue(leaf: Leaf, typed: string): unknown {
  const text = typed.trim();
  if (leaf.type === 'SYMBOLIC') return fitting(leaf, wantsJson(leaf) ? parseJson(text) : typed);
  if (leaf.type === 'CONTINUOUS') {
    if (!/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text))
      throw invalidAnswer('write a number in plain digits, such as 1250.5');
    return fitting(leaf, Number(text));
  }
  const optionAt = (number: string): string => {
    const option = /^\d+$/.test(number) ? leaf.options[Number(number) - 1] : undefined;
    if (option === undefined)
      throw invalidAnswer(`there are ${leaf.options.length} options, each chosen by its number`);
    return option;
  };
  if (!leaf.multiSelect) return optionAt(text);
  return text.toLowerCase() === 'none' ? [] : text.split(/[\s,]+/).map(optionAt);
}

/** The value, if it is an answer to the shape. */
export function fitting(shape: Shape, value: unknown): unknown {
  const fault = answerFault(shape, value);
  if (fault) throw invalidAnswer([...fault.path, fault.reason].join(': '));
  return value;
}
