import type { Outgoing } from '#kafka';

const BATCH_BYTES = 400_000;

/** Groups messages so that the broker's limit on a batch is never reached. `overhead` is room for each one's key and headers. */
export function* bySize(messages: Outgoing[], overhead = 8192): Generator<Outgoing[]> {
  let [group, bytes]: [Outgoing[], number] = [[], 0];
  for (const message of messages) {
    group.push(message);
    if ((bytes += (message.value?.length ?? 0) + overhead) < BATCH_BYTES) continue;
    yield group;
    [group, bytes] = [[], 0];
  }
  if (group.length > 0) yield group;
}
