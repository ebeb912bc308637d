import { setImmediate as nextTurn } from 'node:timers/promises';

/**
 * Does in one go the work that is asked for under one key during a turn of the event loop. `work` gives an output
 * for each input. No caller joins work that has begun.
 */
export function gathering<In, Out>(
  work: (inputs: In[], key: string) => Promise<Out[]>,
  most = Infinity,
): (key: string, input: In) => Promise<Out> {
  const open = new Map<string, { inputs: In[]; outputs: Promise<Out[]> }>();
  return async (key, input) => {
    let group = open.get(key);
    if (!group || group.inputs.length >= most) {
      const inputs: In[] = [];
      const outputs = nextTurn().then(() => {
        if (open.get(key)?.inputs === inputs) open.delete(key);
        return work(inputs, key);
      });
      open.set(key, (group = { inputs, outputs }));
    }
    const position = group.inputs.push(input) - 1;
    return (await group.outputs)[position] as Out;
  };
}
