import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { act, receipt, revoke, story } from '../support/cast.js';
import { ADMIN, linesOf, serve } from '../support/ledger.js';
import { expectWholeLog } from '../support/load.js';
import { loadTest } from '../support/quick.js';

const times = (length, make) => Promise.all(Array.from({ length }, (_, n) => make(n)));

async function stall(ledger, path) {
  const request = get(ledger.url + path, { headers: { authorization: `Bearer ${ADMIN}` }, agent: false });
  const [response] = await once(request, 'response');
  return response.pause().on('error', () => undefined);
}

loadTest(
  'with ten times the writers and exports that it takes, and readers that stall, it still revokes',
  async () => {
    const ledger = await serve();
    const cast = await story();
    // Far more, in a bundle and in the feed, than a socket's buffers take.
    const long = 'x'.repeat(4000);
    await ledger.load(cast, ...(await times(3750, (n) => revoke({ id: `${n}${long}` }, cast.alice))));

    const envelope = await act(cast.child, cast.sub);
    const bodies = await times(160, async () =>
      (await times(250, () => receipt(envelope, cast.airline)))
        .map((record) => JSON.stringify(record))
        .join('\n'),
    );
    const exports = await times(80, () => stall(ledger, '/v1/bundles'));
    const feeds = await times(100, () => stall(ledger, '/v1/feed/stream'));
    const flood = times(160, (n) =>
      ledger.http('/v1/records', { body: bodies[n], type: 'application/x-ndjson' }),
    );

    expect(await ledger.statusOf(cast.child)).toBe('NOT_REVOKED');
    const revocation = await ledger.client.record(await revoke(cast.root, cast.alice));
    expect(await ledger.statusOf(cast.child)).toBe('REVOKED');

    const answers = await flood;
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200, 429]));
    expect(exports.filter(({ statusCode }) => statusCode === 429)).toHaveLength(72);
    const peakKilobytes = Number(
      /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${ledger.pid}/status`, 'utf8'))[1],
    );
    // What the stalled readers asked for comes to over 1.5 GB.
    expect(peakKilobytes).toBeLessThan(800_000);

    for (const response of [...exports, ...feeds]) response.destroy();
    const results = answers.flatMap(({ status, text }) => (status === 200 ? linesOf(text) : []));
    await expectWholeLog(ledger, [revocation, ...results]);
  },
);
