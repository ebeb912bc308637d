import { setImmediate as nextIteration } from 'node:timers/promises';

/** Resolves once the promises that are settling now have run their handlers, and before any I/O. */
export const afterPromises = (): Promise<void> => new Promise((resolve) => process.nextTick(resolve));

export interface CoalesceOptions {
  /** The most inputs that one call of `work` is given. */
  max?: number;
  /** How long a group stays open. Until the next iteration of the event loop, unless given. */
  wait?: () => Promise<unknown>;
}

/**
 * Merges concurrent calls that have the same key into one call of `work`, which gives an output for each input. No
 * caller joins work that has already begun, since that work could miss a change made before the call.
 */
export function coalesce<In, Out, Key = string>(
  work: (inputs: In[], key: Key) => Promise<Out[]>,
  { max = Infinity, wait = () => nextIteration() }: CoalesceOptions = {},
): (key: Key, input: In) => Promise<Out> {
  const open = new Map<Key, { inputs: In[]; outputs: Promise<Out[]> }>();
  return (key, input) => {
    let group = open.get(key);
    if (!group || group.inputs.length >= max) {
      const inputs: In[] = [];
      const outputs = wait().then(() => {
        if (open.get(key)?.inputs === inputs) open.delete(key);
        return work(inputs, key);
      });
      open.set(key, (group = { inputs, outputs }));
    }
    const position = group.inputs.push(input) - 1;
    return group.outputs.then((outputs) => outputs[position] as Out);
  };
}
