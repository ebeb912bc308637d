import { setTimeout as sleep } from 'node:timers/promises';
import { jest } from '@jest/globals';
import { RevocationMirror } from '#client';
import { staple } from '#receiver';
import { HOUR } from '../../support/cast.js';
import { ADMIN } from '../../support/ledger.js';
import { atEnd, eventually } from '../../support/processes.js';
import { away, market, RAN, TOTAL } from '../../support/receiver.js';

const { ledger, shop } = await market();

async function mirror(options) {
  const { url, verifierKey } = ledger;
  const started = new RevocationMirror({ url, token: ADMIN, verifierKey, ...options }).start();
  atEnd(() => started.stop());
  return started.ready();
}
const compromise = ({ sub }) =>
  ledger.client.markKeyCompromised({ verificationMethod: sub.verificationMethod, reason: 'stolen' });
const retire = ({ sub }) =>
  ledger.client.retireKey({ verificationMethod: sub.verificationMethod, reason: 'rotated' });
const REFUSED = 'DENY ACTION_SIGNER_NOT_AUTHORIZED';

test.each([
  ['compromised', compromise],
  ['retired', retire],
])(
  'once %s, it is refused at once by status and under a total, and within its age by a staple',
  async (_, end) => {
    const [s, limited] = [await shop(), await shop(TOTAL)];
    const [byStatus, byStaple] = [s.open(), s.open({ revocation: { stapledMaxAgeMs: 300 } })];
    const cached = limited.open({ revocation: { stapledMaxAgeMs: HOUR } });
    const stapled = async ({ say }, cast) =>
      say(await cast.order(), cast.book, { status: staple(await ledger.client.status(cast.child.id)) });
    await eventually(async () => expect(await stapled(byStaple, s)).toBe(RAN));
    expect([await byStatus.say(await s.order()), await stapled(cached, limited)]).toEqual([RAN, RAN]);
    await Promise.all([end(s), end(limited)]);
    expect([await byStatus.say(await s.order()), await stapled(cached, limited)]).toEqual([
      REFUSED,
      'DENY ACTION_DENIED',
    ]);
    await sleep(300);
    expect(await stapled(byStaple, s)).toBe(REFUSED);
  },
);

test('a mirror refuses a compromised key as soon as the feed tells of it', async () => {
  const [s, watching] = [await shop(), await mirror()];
  const { say } = s.open({ revocation: { mirror: watching } });
  expect(await say(await s.order())).toBe(RAN);
  const { count } = watching;
  await compromise(s);
  await eventually(() => expect(watching.count).toBeGreaterThan(count));
  expect(await say(await s.order())).toBe('DENY MANDATE_REVOKED');
});

test('under a mirror, a retired key is refused within 5 minutes', async () => {
  const s = await shop();
  // The mirror keeps the real clock, so that only the receiver's cache of keys grows old.
  const steady = performance.now.bind(performance);
  const { say } = s.open({ revocation: { mirror: await mirror({ clocks: { wall: Date.now, steady } }) } });
  expect(await say(await s.order())).toBe(RAN);
  await retire(s);
  const later = jest.spyOn(performance, 'now').mockImplementation(() => steady() + 5 * 60_000);
  await sleep(5);
  expect(await say(await s.order()).finally(() => later.mockRestore())).toBe(REFUSED);
});

test('with the ledger away, a mirror lets known chains go on, but not under a total', async () => {
  const revocation = { mirror: await mirror() };
  const answers = [];
  for (const terms of [undefined, TOTAL]) {
    const s = await shop(terms);
    const { say, client } = s.open({ revocation });
    await say(await s.order());
    client.transport.send = away;
    const order = await s.order();
    answers.push(await say(order).catch(({ code }) => code));
    delete client.transport.send;
    answers.push(await say(order));
  }
  expect(answers).toEqual([RAN, 'DENY REPLAY_DETECTED', 'LEDGER_UNREACHABLE', RAN]);
});
