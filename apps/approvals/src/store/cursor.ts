import type { Database } from './database.js';

/** How far the service has read one of the ledger's lists. */
export class Cursor {
  private value?: string;

  constructor(
    private readonly db: Database,
    private readonly name: string,
  ) {}

  async read(): Promise<string | undefined> {
    const stored = this.db.selectFrom('cursors').select('value').where('name', '=', this.name);
    return (this.value ??= (await stored.executeTakeFirst())?.value);
  }

  /** A move that has passed no item is not worth a write. */
  async move(value: string, { isWorthStoring }: { isWorthStoring: boolean }): Promise<void> {
    if (isWorthStoring) await writeCursor(this.db, this.name, value);
    this.value = value;
  }
}

export async function writeCursor(db: Database, name: string, value: string): Promise<void> {
  await db
    .insertInto('cursors')
    .values({ name, value })
    .onConflict((row) => row.column('name').doUpdateSet({ value }))
    .execute();
}
