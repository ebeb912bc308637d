import { EventEmitter, once } from 'node:events';
import { afterFailure, pauseAfter } from '#webhooks';
import type { Answer } from './endpoint.js';
import type { Message } from './messages.js';
import { isAbandoned, QUEUE_CAPACITY, type Queued, type QueueState } from './progress.js';

/** A full queue tries one event this often, whatever the schedule says, since newer events are waiting behind it. */
const PROBE_MS = 60_000;
/** An event is not tried ahead of its schedule within this time of its last failure. */
const REST_MS = 5000;

export interface QueueOptions {
  concurrency: number;
  retrySeconds: readonly number[];
  /** Makes one attempt, and never rejects. It gives nothing for an event that must not be sent any more. */
  send: (message: Message) => Promise<Answer | undefined>;
  onDrop?: () => void;
  /** Called once `state` reflects an attempt. */
  onAnswer: (answer: Answer) => void;
}

/** Sends one kind of event to one endpoint, several at a time. One that fails waits for its retry while others go on. */
export class Queue {
  private readonly sending = new Map<Queued, Promise<void>>();
  private readonly room = new EventEmitter();
  /** When an event last got through that had failed before. The endpoint may then take the other failed ones too. */
  private recoveredAt = 0;
  private timer?: NodeJS.Timeout;

  /** It keeps `state` up to date, and starts no attempt once `signal` is aborted. */
  constructor(
    readonly state: QueueState,
    private readonly options: QueueOptions,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => clearTimeout(this.timer));
    this.sendDue();
  }

  /** Waits for room, and then queues an event and moves the cursor past it in one step. */
  async add(message: Message, cursor: string): Promise<void> {
    while (this.isFull) await once(this.room, 'room', { signal: this.signal });
    this.state.queued.push(message);
    this.state.cursor = cursor;
    if (this.sending.size < this.options.concurrency) this.sendDue();
  }

  /** Resolves once the attempts that are under way have ended. */
  async settled(): Promise<void> {
    await Promise.all(this.sending.values());
  }

  private get isFull(): boolean {
    return this.state.queued.length >= QUEUE_CAPACITY;
  }

  private sendDue(): void {
    clearTimeout(this.timer);
    if (this.signal.aborted) return;
    const [now, probe] = [Date.now(), this.probe()];
    let next = Infinity;
    for (const each of this.firstOfEachSubject()) {
      if (this.sending.size >= this.options.concurrency) return;
      if (this.sending.has(each)) continue;
      const due = Math.min(dueAtOf(each, this.recoveredAt), each === probe?.event ? probe.at : Infinity);
      const at = Math.max(due, this.state.pausedUntil);
      if (at <= now) this.sending.set(each, this.attempt(each));
      else next = Math.min(next, at);
    }
    // A long wait is cut into short ones, since timers ignore a change of the clock.
    if (next < Infinity) this.timer = setTimeout(() => this.sendDue(), Math.min(next - now, PROBE_MS));
  }

  /** A retraction must not overtake the finding that it retracts. */
  private *firstOfEachSubject(): Generator<Queued> {
    const seen = new Set<string>();
    for (const each of this.state.queued) {
      if (isAbandoned(each) || seen.has(each.subject)) continue;
      seen.add(each.subject);
      yield each;
    }
  }

  /** For a full queue that is idle: the event that has waited longest, and when to try it. */
  private probe(): { event?: Queued; at: number } | undefined {
    if (!this.isFull || this.sending.size > 0) return undefined;
    const lastAt = ({ retry }: Queued) => retry?.lastAt ?? 0;
    const waiting = [...this.firstOfEachSubject()].sort((a, b) => lastAt(a) - lastAt(b));
    return { event: waiting[0], at: Math.max(...waiting.map(lastAt)) + PROBE_MS };
  }

  private async attempt(event: Queued): Promise<void> {
    const answer = await this.options.send(event);
    this.sending.delete(event);
    // An attempt that was cut off by stopping is not the endpoint's failure.
    if (answer?.attempt.status === undefined && this.signal.aborted) return;
    if (!answer) return this.drop(event);
    const [{ error, status }, { state }, now] = [answer.attempt, this, Date.now()];
    if (error === undefined) {
      this.remove(event);
      if (event.retry) this.recoveredAt = now;
    } else {
      event.retry = afterFailure(
        event.retry,
        { error, now, random: Math.random() },
        this.options.retrySeconds,
      );
      const pause = pauseAfter(status, answer.retryAfter, now);
      if (pause > 0) state.pausedUntil = Math.max(state.pausedUntil, now + pause);
    }
    this.options.onAnswer(answer);
    this.sendDue();
  }

  private drop(event: Queued): void {
    this.remove(event);
    this.options.onDrop?.();
    this.sendDue();
  }

  private remove(event: Queued): void {
    this.state.queued.splice(this.state.queued.indexOf(event), 1);
    this.room.emit('room');
  }
}

function dueAtOf({ retry }: Queued, recoveredAt: number): number {
  if (!retry) return 0;
  return Math.min(retry.dueAt ?? Infinity, retry.lastAt < recoveredAt ? retry.lastAt + REST_MS : Infinity);
}
