// Preload this to have a program killed just after its nth durable write, where n is KILL_AT.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import Sqlite from 'better-sqlite3';

let left = Number(process.env.KILL_AT);
const moment = () => --left === 0 && process.kill(process.pid, 'SIGKILL');

function watch(owner, name, counts = () => true) {
  const original = owner[name];
  owner[name] = function (...args) {
    const result = original.apply(this, args);
    if (counts(this)) moment();
    return result;
  };
}

const statement = Object.getPrototypeOf(new Sqlite(':memory:').prepare('select 1'));
watch(statement, 'run', ({ database }) => !database.inTransaction);
for (const name of ['writeFileSync', 'linkSync', 'rmSync']) watch(fs, name);
syncBuiltinESMExports();
