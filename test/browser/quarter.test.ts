import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Webhook } from 'standardwebhooks';
import { act, decide, HOUR, iso, mandate, party, receipt, story, usd } from '../support/cast.js';
import { openEndpoint } from '../support/endpoint.js';
import { newPlace, serve } from '../support/ledger.js';
import { eventually, launch, ROOT, tempDir } from '../support/processes.js';
import { open, textOf, verifyIn } from './driver.js';

const [FROM, TO] = ['2026-07-01', '2026-10-01'];
const DAY = 24 * HOUR;

test("one command exports a person's quarter, the offline page finds its violation, the sheet adds up, and a webhook had reported it", async () => {
  const ledger = await serve({ ...(await newPlace()), LEDGER_WEBHOOK_ALLOW: '127.0.0.1' });
  const endpoint = await openEndpoint();
  const { secret } = await ledger.client.webhooks.create({ url: endpoint.url, events: ['violation'] });
  const { agent, airline } = await story();
  const people = ['alice', 'bob', 'carol'].map((name) => party(name));
  await ledger.register([agent, airline, ...people]);

  // One agent acts for all of them, each day from before the quarter until after it.
  let [cents, violation] = [0, undefined];
  for (const [n, person] of people.entries()) {
    const decision = await decide(person);
    const root = await mandate(decision, person, agent, { validFrom: '2026-01-01T00:00:00Z' });
    const records = [decision, root];
    for (let day = -3; day < 95; day++) {
      const time = Date.parse(FROM) + day * DAY + n * HOUR;
      const [isOver, isDenied] = [day === 40 && n < 2, day % 9 === 0];
      const price = isOver ? 70_017 : 1001 + 37 * (day + 3) + n;
      const envelope = await act(
        root,
        agent,
        { amount: usd((price / 100).toFixed(2)) },
        { createdAt: iso(time) },
      );
      const answer = await receipt(
        envelope,
        airline,
        isDenied ? { verdict: 'DENY', mandateRef: '' } : {},
        new Date(time),
      );
      records.push(envelope, answer);
      if (n === 0 && !isDenied && time >= Date.parse(FROM) && time < Date.parse(TO)) cents += price;
      if (n === 0 && isOver) violation = answer;
    }
    await ledger.load({}, ...records);
  }

  const heard = await eventually(() => {
    expect(endpoint.accepted).toHaveLength(2);
    return endpoint.accepted.map(({ body, headers }) => new Webhook(secret).verify(body, headers).data);
  });
  expect(heard.find(({ recordId }) => recordId === violation.id)).toMatchObject({
    code: 'ALLOW_OUT_OF_SCOPE',
    about: { principal: people[0].id, amount: '700.17' },
  });

  const file = join(tempDir(), 'alice.ndjson');
  const period = ['--from', FROM, '--to', TO, '--clock', 'claimed'];
  expect((await ledger.cli(['export', '--principal', people[0].id, ...period, '--out', file])).code).toBe(0);

  const page = await open(pathToFileURL(join(ROOT, 'dist/verifier/hacp-verify.html')).href);
  await verifyIn(page, { 'alice.ndjson': readFileSync(file) }, ledger.verifierKey);
  const text = await textOf(page, 'ALLOW_OUT_OF_SCOPE');
  for (const words of ['1 violation', 'USD 700.17', '92 of 92 actions judged']) expect(text).toContain(words);

  const script = join(ROOT, 'dist/verifier/hacp-verify.mjs');
  const sheet = await launch(process.execPath, [
    script,
    'actions',
    file,
    '--key',
    ledger.verifierKey,
    '--json',
  ]).done;
  const charged = JSON.parse(sheet.stdout).reduce(
    (sum, row) => sum + Math.round(100 * (row.charged ?? 0)),
    0,
  );
  expect([sheet.code, charged]).toEqual([3, cents]);
});
