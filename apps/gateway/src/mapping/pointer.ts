import { z } from 'zod';
import { isObject } from '#hacp';

/** RFC 6901, but for the empty pointer. */
export const Pointer = z.string().regex(/^(\/([^~/]|~[01])*)+$/, 'expected a JSON Pointer, such as /total');

export const isPointer = (text: string): boolean => text.startsWith('/');

export const stepsOf = (pointer: string): string[] =>
  pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));

export const pointerTo = (...steps: string[]): string =>
  steps.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

export interface Found {
  value: unknown;
  /** The objects on the way to it, outermost first. */
  holders: Record<string, unknown>[];
  /** Whether some parser would take another member for it, or for one of its holders. */
  isAmbiguous: boolean;
}

export function find(root: unknown, pointer: string): Found {
  const found: Found = { value: root, holders: [], isAmbiguous: false };
  for (const step of stepsOf(pointer)) {
    const { value } = found;
    if (isObject(value)) {
      found.holders.push(value);
      found.isAmbiguous ||= hasLookAlike(value, step);
      found.value = Object.hasOwn(value, step) ? value[step] : undefined;
    } else {
      found.value = Array.isArray(value) && /^(0|[1-9]\d*)$/.test(step) ? value[Number(step)] : undefined;
    }
  }
  return found;
}

export function hasLookAlike(holder: object, name: string): boolean {
  const wanted = looseName(name);
  return Object.keys(holder).some((other) => other !== name && looseName(other) === wanted);
}

/**
 * A member's name as the most lenient parsers read it. Go and .NET ignore its case, protobuf takes `unitPrice` for
 * `unit_price`, parsers in C stop at a NUL, and some drop what they cannot print.
 */
export const looseName = (name: string): string =>
  /^[a-z\d]*$/.test(name)
    ? name
    : name
        .replace(/\0.*/s, '')
        .normalize('NFKD')
        .toUpperCase()
        .toLowerCase()
        .replace(/[\s\p{C}\p{M}_-]/gu, '');
