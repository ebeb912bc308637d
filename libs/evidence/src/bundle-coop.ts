import { isApproval, isConfirmation, preempts, topicOf } from '#audit';
import { digestOf } from '#hacp';
import { messageOf, type LogEntry } from '#hcp';
import { Groups, type CoopLeaf, type CoopRecord } from '#rules';

/** A bundle's Co-Op entries, disclosed or not. Add them all before the first `get`. */
export class BundleCoop {
  private readonly leaves = new Map<string, CoopLeaf>();
  private readonly questions = new Map<string, LogEntry>();
  /** The digests of the entries about each refId of each session, apart from approvals. */
  private readonly threads = new Groups<string, string>();
  /** Worked out once, since any number of Decisions may cite one entry, or copies of one confirmation. */
  private readonly known = new Map<string, CoopLeaf>();
  private readonly preemptions = new Map<string, number | undefined>();
  private readonly ordered = new Map<string, CoopLeaf[]>();

  /** The first leaf with a digest counts, so that a copy logged after a Decision cannot undo that Decision's evidence. */
  addLeaf(digest: string, leaf: CoopLeaf): void {
    const known = this.leaves.get(digest);
    if (!known || leaf.index < known.index) this.leaves.set(digest, { ...known, ...leaf });
  }

  disclose(digest: string, { session, entry }: CoopRecord): void {
    const leaf = this.leaves.get(digest);
    if (!leaf || !entry) return;
    const { role, refIds } = messageOf(entry);
    this.leaves.set(digest, { ...leaf, entry, session });
    if (role === 'question') this.questions.set(topicOf(session, refIds[0]), entry);
    if (!isApproval(entry)) for (const refId of refIds) this.threads.add(topicOf(session, refId), digest);
  }

  get(digest: string): CoopLeaf | undefined {
    const leaf = this.leaves.get(digest);
    if (!leaf?.entry) return leaf;
    const { session, entry } = leaf;
    return remembered(this.known, digest, () => {
      const topic = topicOf(session, messageOf(entry).refIds[0]);
      const preemptedAt = isConfirmation(entry.payload) ? this.preemptionOf(entry, topic) : undefined;
      return { ...leaf, question: this.questions.get(topic), preemptedAt };
    });
  }

  private preemptionOf(confirmation: LogEntry, topic: string): number | undefined {
    const thread = remembered(this.ordered, topic, () =>
      this.threads
        .of(topic)
        .flatMap((digest) => this.leaves.get(digest) ?? [])
        .sort((a, b) => a.index - b.index),
    );
    return remembered(
      this.preemptions,
      topic + digestOf(confirmation.payload),
      () => thread.find(({ entry }) => entry && preempts(entry, confirmation))?.index,
    );
  }
}

function remembered<V>(values: Map<string, V>, key: string, workOut: () => V): V {
  if (!values.has(key)) values.set(key, workOut());
  return values.get(key) as V;
}
