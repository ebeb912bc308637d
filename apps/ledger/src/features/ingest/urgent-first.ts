import { queueOptionsSymbol, type Piscina } from 'piscina';

type TaskQueue = NonNullable<Piscina['options']['taskQueue']>;
type Task = Parameters<TaskQueue['push']>[0];

/** Spread this into a task to have it start before the others. */
export const URGENT = { [queueOptionsSymbol]: {} };

/** A pool's queue. Otherwise tasks keep their order. */
export class UrgentFirst implements TaskQueue {
  private readonly urgent: Task[] = [];
  private readonly ordinary: Task[] = [];

  get size(): number {
    return this.urgent.length + this.ordinary.length;
  }

  shift(): Task | null {
    return this.urgent.shift() ?? this.ordinary.shift() ?? null;
  }

  push(task: Task): void {
    this.lineOf(task).push(task);
  }

  unshift(task: Task): void {
    this.lineOf(task).unshift(task);
  }

  remove(task: Task): void {
    const line = this.lineOf(task);
    if (line.includes(task)) line.splice(line.indexOf(task), 1);
  }

  private lineOf(task: Task): Task[] {
    return task[queueOptionsSymbol] ? this.urgent : this.ordinary;
  }
}
