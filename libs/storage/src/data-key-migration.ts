import { sql, type RawBuilder } from 'kysely';
import { SQLITE_TYPES, type ColumnTypes } from '#sql';

const REFUSAL =
  "'this replica and the state differ on whether secrets are wrapped: restart it with the right LEDGER_KMS'";

/** For each table with secrets: the column that holds them, and how a wrapped one is told. */
const GUARDED = [
  ['coop_sessions', 'secret', "new.session like 'wrapped:%'"],
  ['webhooks', 'settings', "new.settings like 'wrapped:%'"],
  ['pseudonym_key', 'secret', 'length(new.secret) <> 32'],
];

/**
 * The data key's table, and triggers that refuse a clear secret while it has a row, and a wrapped one while it has
 * none. Being in the database, they also stop a replica of an older release that was left running.
 */
export function dataKeyMigration(types: ColumnTypes): RawBuilder<unknown>[] {
  const triggers = GUARDED.flatMap(([table, secret, isWrapped]) => {
    const isWrong = `new.${secret} is not null and (${isWrapped}) <> exists (select 1 from data_key)`;
    if (types === SQLITE_TYPES) {
      return ['insert', `update of ${secret}`].map(
        (event) => `create trigger ${table}_${event.slice(0, 6)}_guard before ${event} on ${table}
          when ${isWrong} begin select raise(abort, ${REFUSAL}); end`,
      );
    }
    return [
      `create function ${table}_guard() returns trigger language plpgsql set search_path from current as $$
        begin if ${isWrong} then raise exception ${REFUSAL}; end if; return new; end $$`,
      `create trigger guard before insert or update of ${secret} on ${table}
        for each row execute function ${table}_guard()`,
    ];
  });
  return [
    sql`create table data_key (id ${types.count} primary key, wrapped text not null, scrubbed ${types.count} not null)`,
    ...triggers.map((text) => sql.raw(text)),
  ];
}
