import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { newFolder, run } from './harness.js';

const SUMMARY = `
  done = function(summary, latency)
    local errors = summary.errors
    io.write(string.format('{"answers":%d,"seconds":%f,"medianMs":%f,"p99Ms":%f,"refused":%d,"broken":%d}', summary.requests,
      summary.duration / 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, errors.status, errors.connect + errors.read + errors.write))
  end`;

/** Runs wrk on one thread. `lua` may define its requests. Unless `tolerant`, any answer but a success fails the run. */
export async function wrk(url, { connections = 64, seconds = 5, lua = '', token, tolerant = false }) {
  const script = join(newFolder(), 'load.lua');
  writeFileSync(script, lua + SUMMARY);
  const headers = token ? ['-H', `Authorization: Bearer ${token}`] : [];
  const { stdout } = await run('wrk', [
    '-t1',
    `-c${connections}`,
    `-d${seconds}s`,
    '--timeout=60s',
    '-s',
    script,
    ...headers,
    url,
  ]);
  const result = JSON.parse(stdout.slice(stdout.indexOf('{')));
  if (!tolerant && result.refused + result.broken > 0) throw new Error(stdout);
  return { ...result, rate: (result.answers - result.refused) / result.seconds };
}

/** Requests a second over 64 connections, after a warm-up. */
export async function steadyRate(url, options = {}) {
  await wrk(url, { ...options, seconds: 2 });
  return (await wrk(url, { ...options, seconds: 6 })).rate;
}

/** Asks for `prefix` and a random number below `count`, in another order each time. */
export const getRandom = (prefix, count) => `
  math.randomseed(os.time())
  request = function() return wrk.format("GET", "${prefix}" .. math.random(0, ${count - 1})) end`;

/** Asks for `prefix` and each number from `first` on. */
export const getInTurn = (prefix, first) => `
  local n = ${first - 1}
  request = function() n = n + 1 return wrk.format("GET", "${prefix}" .. n) end`;

/** Posts each line of these files once. Past the last it posts nothing, which is refused. */
export const postEach = (files, type = 'application/json') => `
  local bodies, sent = {}, 0
  init = function()
    wrk.headers["Content-Type"] = "${type}"
    for _, file in ipairs({${files.map((file) => JSON.stringify(file)).join()}}) do
      for line in io.lines(file) do bodies[#bodies + 1] = line end
    end
  end
  request = function()
    sent = sent + 1
    return wrk.format("POST", nil, nil, bodies[sent] or "")
  end`;
