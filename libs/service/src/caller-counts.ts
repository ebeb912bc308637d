/** How much each caller has under way. A caller with nothing is forgotten, so past callers take no memory. */
export class CallerCounts {
  private readonly counts = new Map<string, number>();

  of(caller: string): number {
    return this.counts.get(caller) ?? 0;
  }

  add(caller: string, amount: number): void {
    const count = this.of(caller) + amount;
    if (count > 0) this.counts.set(caller, count);
    else this.counts.delete(caller);
  }
}
