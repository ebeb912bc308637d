import type { Trust } from '#evidence';

interface Slot {
  worker: Worker;
  waiting: { resolve: (valid: boolean) => void; reject: (error: Error) => void }[];
}

const MAX_WORKERS = Math.min(8, navigator.hardwareConcurrency || 2);

/** Checks signatures on workers, so that the page stays responsive. Workers are started as they are needed. */
export function signaturePool(scriptUrl: string): Trust['verify'] {
  const slots = new Set<Slot>();

  function start(): Slot {
    const slot: Slot = { worker: new Worker(scriptUrl), waiting: [] };
    slot.worker.onmessage = ({ data }) => slot.waiting.shift()?.resolve(data === true);
    slot.worker.onerror = () => {
      slots.delete(slot);
      slot.worker.terminate();
      for (const { reject } of slot.waiting.splice(0))
        reject(new Error('the signature checker could not be loaded'));
    };
    slots.add(slot);
    return slot;
  }

  return (...signed) =>
    new Promise((resolve, reject) => {
      const [idlest] = [...slots].sort((a, b) => a.waiting.length - b.waiting.length);
      const slot = idlest && (idlest.waiting.length === 0 || slots.size >= MAX_WORKERS) ? idlest : start();
      slot.waiting.push({ resolve, reject });
      slot.worker.postMessage(signed);
    });
}
