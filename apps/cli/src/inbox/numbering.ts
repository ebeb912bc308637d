/** Short numbers for ids. A number is never given to another id, so one that was read a moment ago still means the same. */
export class Numbering {
  private readonly numbers = new Map<string, number>();

  has(id: string): boolean {
    return this.numbers.has(id);
  }

  of(id: string): number {
    const number = this.numbers.get(id) ?? this.numbers.size + 1;
    this.numbers.set(id, number);
    return number;
  }

  idOf(typed: string): string | undefined {
    return /^\d+$/.test(typed) ? [...this.numbers.keys()][Number(typed) - 1] : undefined;
  }
}
