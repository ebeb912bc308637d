import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { describeLedger, LedgerClient } from '#client';
import { LIMITS } from '#rules';
import { newFolder, start, timed } from './harness.js';
import { keys, PART } from './workload.js';

export const BIN = 'apps/cli/bin/hacp-ledger.js';
export const NODE_FLAGS = process.env.BENCH_NODE_FLAGS?.split(' ') ?? [];

/** A server process on new stores, with the workload's keys registered and a token like a receiver's. */
export class Ledger {
  static async start({ postgres, env }) {
    const ledger = new Ledger();
    ledger.postgres = postgres;
    ledger.database = `bench_${randomUUID().slice(0, 8)}`;
    ledger.env = {
      LEDGER_DATA_DIR: newFolder(),
      LEDGER_ADMIN_TOKEN: randomUUID(),
      LEDGER_LOG_LEVEL: 'warn',
      ...env,
    };
    if (postgres) {
      await ledger.sql(`create database ${ledger.database}`);
      ledger.env.LEDGER_EVENT_STORE_URL = Object.assign(new URL(postgres), {
        pathname: ledger.database,
      }).href;
    }
    await ledger.restart();
    for (const key of keys) await ledger.client.registerKey(key);
    const roles = ['writer', 'status', 'feed', 'reader'];
    ledger.token = (await ledger.client.createToken({ name: 'bench', roles })).token;
    return ledger;
  }

  /** Gives the seconds from launch to listening. */
  async restart() {
    await this.server?.stop();
    const seconds = await timed(
      async () => (this.server = await start([...NODE_FLAGS, BIN, 'serve', '--port', '0'], this.env)),
    );
    this.url = this.server.url;
    this.verifierKey = (await describeLedger(this)).verifierKey;
    const { url, verifierKey } = this;
    this.client = new LedgerClient({
      url,
      verifierKey,
      token: this.env.LEDGER_ADMIN_TOKEN,
      timeoutMs: 600_000,
      retries: 0,
    });
    return seconds;
  }

  /** Starts another replica on the same stores. */
  replica(roles) {
    return start([...NODE_FLAGS, BIN, 'serve', '--port', '0', '--roles', roles], this.env);
  }

  /** Sends workload files as NDJSON, one request at a time, and waits for search to catch up. Gives the records a second. */
  async ingest(files) {
    const step = LIMITS.linesPerRequest / PART;
    const seconds = await timed(async () => {
      for (let i = 0; i < files.length; i += step) {
        const some = files.slice(i, i + step);
        const answer = await this.send(some);
        if (answer.split('"recorded"').length - 1 !== some.length * PART)
          throw new Error(
            `not all were recorded: ${/.*"(rejected|duplicate)".*/.exec(answer)?.[0] ?? answer.slice(-300)}`,
          );
      }
      await this.client.transport.json('v1/records', { query: { order: 'desc', limit: 1 } });
    });
    return (files.length * PART) / seconds;
  }

  /** Waits until `search` or `findings` has taken in the whole log. */
  caughtUp(what) {
    return this.metricIsZero(`${what}_lag_entries`);
  }

  async metricIsZero(name) {
    const metrics = () => this.client.transport.send('metrics', {}, (response) => response.text());
    while (!(await metrics()).includes(`hacp_ledger_${name} 0\n`)) await sleep(50);
  }

  async send(files, signal) {
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': 'application/x-ndjson' };
    const post = request(`${this.url}/v1/records`, { method: 'POST', headers, agent: false, signal });
    const contents = function* () {
      for (const file of files) yield readFileSync(file);
    };
    const [answer] = await Promise.all([
      once(post, 'response').then(([response]) => text(response)),
      pipeline(contents(), post),
    ]);
    return answer;
  }

  /** The most that the server process has had resident, in MB. */
  peakMemory() {
    return (/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${this.server.pid}/status`, 'utf8'))[1] * 1024) / 1e6;
  }

  async diskBytes() {
    if (this.postgres)
      return Number((await this.sql(`select pg_database_size('${this.database}') as n`)).rows[0].n);
    const folder = this.env.LEDGER_DATA_DIR;
    return bytesOf(readdirSync(folder).map((name) => join(folder, name)));
  }

  async remove() {
    await this.server.stop();
    rmSync(this.env.LEDGER_DATA_DIR, { recursive: true });
    if (this.postgres) await this.sql(`drop database ${this.database} with (force)`);
  }

  async sql(statement) {
    const client = new pg.Client(this.postgres);
    await client.connect();
    return client.query(statement).finally(() => client.end());
  }
}

export const bytesOf = (files) => files.reduce((sum, file) => sum + statSync(file).size, 0);
