import type { Database } from './database.js';

/** Tools' fingerprints as they were first seen. A pin never changes, so it is cached for good. */
export class Pins {
  private readonly known = new Map<string, string>();

  constructor(private readonly db: Database) {}

  async get(target: string): Promise<string | undefined> {
    if (!this.known.has(target)) {
      const row = await this.db
        .selectFrom('pins')
        .selectAll()
        .where('target', '=', target)
        .executeTakeFirst();
      if (row) this.known.set(target, row.fingerprint);
    }
    return this.known.get(target);
  }

  /** Gives the pin that stands, which is another if this tool had one already. */
  async pin(target: string, fingerprint: string): Promise<string | undefined> {
    if (!this.known.has(target))
      await this.db
        .insertInto('pins')
        .values({ target, fingerprint })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    return this.get(target);
  }
}
