import { APPROVAL_LIMITS } from '#approvals';
import { isObject, parseJson, quote, sameJson } from '#hacp';
import { answerFault, type CompositeShape, type Shape } from '#hcp';
import { draftOf, read, type Draft, type Drafts, type Leaf } from '../question/draft.js';

/** What a renderer is told at its start: the composite that holds it, and each field that has a valid value so far. */
export const startOf = (shape: CompositeShape, drafts: Drafts) => ({
  type: 'hcp:init',
  shape,
  value: Object.fromEntries(
    shape.fields.flatMap(({ key, shape: inner }) => {
      const { value, fault } = read(inner, drafts);
      return fault === undefined ? [[key, value]] : [];
    }),
  ),
});

/** The drafts for the values that a renderer posted. It may leave fields out. If any part is invalid, this throws and nothing is taken. */
export function draftsFrom(
  posted: unknown,
  shape: CompositeShape,
  isFixed: (leaf: Leaf) => boolean,
): [Leaf, Draft][] {
  function draftsOf(inner: Shape, value: unknown, name: string): [Leaf, Draft][] {
    if (inner.type !== 'COMPOSITE') {
      const fault = answerFault(inner, value);
      if (fault) throw new Error(`${name}: ${fault.reason}`);
      if (!isFixed(inner)) return [[inner, draftOf(inner, value)]];
      if (sameJson(value, inner.value ?? null)) return [];
      throw new Error(`${name}: what is offered cannot be changed`);
    }
    if (!isObject(value)) throw new Error(`${name}: expected an object`);
    return Object.entries(value).flatMap(([key, member]) => {
      const field = inner.fields.find((each) => each.key === key);
      if (!field) throw new Error(`there is no field ${quote(key)}`);
      return draftsOf(field.shape, member, quote(key));
    });
  }
  return draftsOf(shape, asJson(posted), 'the value');
}

/** A posted message can hold what JSON cannot, such as a Map, NaN, or one array a billion times over. */
function asJson(posted: unknown): unknown {
  let room = APPROVAL_LIMITS.answerBytes;
  const text = JSON.stringify(posted, function (this: Record<string, unknown>, key, value: unknown) {
    room -= 1 + (Array.isArray(this) ? 0 : key.length) + (typeof value === 'string' ? value.length : 0);
    if (room < 0) throw new Error('the value is too large');
    if (!isJson(this[key])) throw new Error('the value is not JSON');
    return value;
  });
  return parseJson(text);
}

const isJson = (value: unknown): boolean =>
  typeof value === 'object'
    ? value === null || Array.isArray(value) || Object.prototype.toString.call(value) === '[object Object]'
    : typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
