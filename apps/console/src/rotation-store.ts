import { stepDigestOf, type RotationStore } from '#evidence';
import type { RotationStep } from '#rules';

/** Keeps the rotations that this browser has followed. They are public, and outlast the tab so that an ended key stays refused. */
export function browserRotations(ledgerUrl: string): RotationStore {
  const name = `${ledgerUrl}#rotations`;
  const read = () => JSON.parse(localStorage.getItem(name) ?? '[]') as RotationStep[];
  return {
    load: () => Promise.resolve().then(read),
    save: (steps) =>
      Promise.resolve().then(() => {
        const all = new Map([...read(), ...steps].map((step) => [stepDigestOf(step), step]));
        localStorage.setItem(name, JSON.stringify([...all.values()]));
      }),
  };
}
