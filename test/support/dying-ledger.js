// A ledger that kills itself with SIGKILL after the nth of one kind of write in an erasure, and says so.
// Each kind is counted apart, because overwriting runs beside the other writes, in an order that varies.
import { writeSync } from 'node:fs';
import { loadConfig, startLedger } from '#ledger';
import { Stores } from '#storage';

const kind = process.argv[2];
let left = Number(process.argv[3]);
function step(name) {
  if (name !== kind || --left > 0) return;
  writeSync(1, `killed after: ${name}\n`);
  process.kill(process.pid, 'SIGKILL');
}

const config = loadConfig(process.env);
const { events, readModels, state } = await Stores.open(config);
for (const name of ['append', 'overwrite', 'scrub']) {
  const original = events[name]?.bind(events);
  if (original)
    events[name] = async (...args) => {
      const result = await original(...args);
      if (name !== 'append' || result === 'appended') step(name);
      return result;
    };
}

const writes = new WeakMap();
const watched = state.withPlugin({
  transformQuery({ node, queryId }) {
    const [table] = /erasure_queue|coop_sessions/.exec(JSON.stringify(node)) ?? [];
    if (table && node.kind !== 'SelectQueryNode') writes.set(queryId, `${node.kind} ${table}`);
    return node;
  },
  async transformResult({ result, queryId }) {
    if (writes.has(queryId)) step(writes.get(queryId));
    return result;
  },
});
const { url, verifierKey } = await startLedger(config, { stores: new Stores(events, readModels, watched) });
console.log(`listening on ${url} ${verifierKey}`);
