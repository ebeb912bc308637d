import { hash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { sql } from 'kysely';
import { openDatabase, run, scrubDatabase, scrubTables } from './index.js';

const TABLES = {
  clustered: '(name text not null, note text not null, primary key (name)) without rowid',
  numbered: '(n integer primary key, name text not null unique, note text not null)',
  heap: '(name text not null, note text not null)',
};
const NAMES = Object.keys(TABLES);
const SCHEMA = Object.entries(TABLES).flatMap(([table, columns]) => [
  `create table if not exists ${table} ${columns}`,
  `create index if not exists ${table}_note on ${table} (note) where name > '8'`,
  `create trigger if not exists ${table}_guard before insert on ${table} when exists (select 1 from heap where rowid < 0)
    begin select raise(abort, 'closed'); end`,
]);

const nameOf = (i: number) => hash('sha256', String(i)).slice(0, 12);
const noteOf = (i: number) => (i % 3 === 0 ? 'kept ' : 'SECRET ').repeat(3 + (i % 23));
const insertInto = (table: string) => `insert into ${table} (name, note) values (?, ?)`;
const forget = (table: string) => `delete from ${table} where note like 'SECRET%'`;

let folder: string;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'scrub-'))));
afterEach(() => rmSync(folder, { recursive: true }));

const open = () =>
  openDatabase(join(folder, 'test.db'), 'read models', { '001': () => SCHEMA.map((text) => sql.raw(text)) });
const holdsSecret = () =>
  readdirSync(folder).some((file) => readFileSync(join(folder, file)).includes('SECRET'));

async function filled(rows: number) {
  const db = await open();
  for (const table of NAMES)
    for (let i = 0; i < rows; i++) await run(db, insertInto(table), nameOf(i), noteOf(i));
  for (const table of NAMES) await run(db, forget(table));
  return db;
}

test('it removes the copies that secure_delete leaves behind', async () => {
  const db = await filled(2000);
  await scrubDatabase(db, 'read models');
  expect(holdsSecret()).toBe(true);
  await scrubTables(db, 'read models', NAMES);
  expect(holdsSecret()).toBe(false);
  await db.destroy();
});

test('in a file that was written without secure_delete, it cleans free pages and every table', async () => {
  const old = new Sqlite(join(folder, 'test.db'));
  old.exec(SCHEMA.join(';'));
  old.transaction(() => {
    for (const table of NAMES)
      for (let i = 0; i < 1000; i++) old.prepare(insertInto(table)).run(nameOf(i), noteOf(i));
    for (const table of NAMES) old.exec(forget(table));
  })();
  old.close();
  const db = await open();
  await scrubTables(db, 'read models', []);
  expect(holdsSecret()).toBe(false);
  expect((await run(db, 'select count(*) as n from heap')).rows).toEqual([{ n: 334 }]);
  await db.destroy();
});

test('no write is lost between its steps, wherever it is interrupted, and the schema ends as it began', async () => {
  const db = await filled(300);
  const schema = async () =>
    (await run(db, 'select type, name, tbl_name from sqlite_schema order by name')).rows;
  const before = await schema();
  const model = new Map(Array.from({ length: 100 }, (_, i) => [nameOf(3 * i), noteOf(3 * i)]));
  let steps = 0;
  async function write() {
    const names = [...model.keys()].sort();
    const changed = (++steps % 2 === 0 ? names.at(-1) : names[(steps * 7) % names.length]) ?? '';
    const [removed = '', added] = [names[(steps * 13) % names.length], nameOf(1000 + steps)];
    for (const table of NAMES) {
      await run(db, `update ${table} set note = ? where name = ?`, `changed ${steps}`, changed);
      await run(db, `delete from ${table} where name = ?`, removed);
      await run(db, insertInto(table), added, 'added');
    }
    model.set(changed, `changed ${steps}`).set(added, 'added').delete(removed);
  }

  for (let allowed = 1, isDone = false; !isDone; allowed += 2) {
    let left = allowed;
    const pause = () => write().then(() => (--left > 0 ? undefined : Promise.reject(new Error('killed'))));
    isDone = await scrubTables(db, 'read models', NAMES, pause).then(
      () => true,
      (error: Error) => (error.message === 'killed' ? false : Promise.reject(error)),
    );
    for (const table of NAMES) {
      const { rows } = await run<{ name: string; note: string }>(db, `select * from ${table}`);
      expect(rows.map(({ name, note }) => [name, note]).sort()).toEqual([...model].sort());
    }
  }
  expect(await schema()).toEqual(before);
  expect((await run(db, 'pragma integrity_check')).rows).toEqual([{ integrity_check: 'ok' }]);
  expect(holdsSecret()).toBe(false);
  await db.destroy();
});

test('two connections scrub while a third writes, and one that stalls loses its turn and begins again', async () => {
  const writer = await filled(300);
  const [first, second] = [await open(), await open()];
  let [written, steps] = [0, 0];
  const write = async () => {
    const name = nameOf(1000 + written++);
    for (const table of NAMES) await run(writer, insertInto(table), name, 'added');
  };
  // One thread can wait for only one connection, so the first stalls in a pause while the second runs.
  let turnsWaited = 0;
  const waitThenTakeOver = async () => {
    await write();
    if (++turnsWaited > 2) return;
    expect((await run(writer, 'select count(*) as n from scrub_copy')).rows).toEqual([{ n: 16 }]);
    if (turnsWaited === 2) await run(writer, 'update scrub_lease set renewed = 0');
  };
  await scrubTables(first, 'read models', ['heap'], async () => {
    await write();
    if (++steps === 1) await scrubTables(second, 'read models', NAMES, waitThenTakeOver);
  });
  expect(steps).toBeGreaterThan(2);
  for (const table of NAMES)
    expect((await run(writer, `select count(*) as n from ${table}`)).rows).toEqual([{ n: 100 + written }]);
  expect((await run(writer, "select name from sqlite_schema where name like '%scrub%'")).rows).toEqual([]);
  expect(holdsSecret()).toBe(false);
  for (const db of [first, second, writer]) await db.destroy();
});
