import { Agent, OutcomeUnknown } from '#agent';
import { answerReview, startService } from '../../support/approvals.js';
import { party, usd } from '../../support/cast.js';
import { API_KEY, json, ORDERS, SHOP, shopOn } from '../../support/gateway.js';
import { lyingRelay } from '../../support/lying-relay.js';

// The agent's kit against a real ledger, approvals service and gateway.

const service = await startService();
const { ledger } = service;
const { alice, buyer, api, configure, start, grant } = await shopOn(ledger);
const routes = [{ ...ORDERS, reviewAbove: usd('5000'), outcome: { failed: [409] } }];
const gateway = await start(await configure({ routes }));
const relay = await lyingRelay(gateway.url);
const person = { id: alice.id, inbox: service.inboxOf(alice) };
const agent = await kitOf(buyer);

async function kitOf(signer) {
  return new Agent({
    key: { ...signer, controller: signer.id },
    token: await ledger.token(['agent', 'status', 'writer'], [signer.id]),
    verifierKey: ledger.verifierKey,
    ledgerUrl: ledger.url,
    approvalsUrl: service.url,
  });
}

const order = (total) => ({ target: `${SHOP}/orders`, parameters: { total, amount: usd(String(total)) } });
const via = { url: `${relay.url}/orders`, headers: { authorization: `Bearer ${API_KEY}` } };
const reviewed = (onPending) => ({
  ...via,
  review: { rationale: 'Only they deliver by Monday.', onPending },
});
const approve = ({ id }) => answerReview(person, id);
const nobodyIsAsked = () => expect('a question to the person').toBeUndefined();

let root;
beforeEach(async () => {
  [api, relay].forEach((each) => each.reset());
  ({ root } = await grant({ maxTotalAmount: usd('10000') }));
});

test('a REVIEW is put to the person, and the same envelope then runs once', async () => {
  let sendings = 0;
  const headers = () => (sendings++, via.headers);
  const done = await agent.act(root, order(6000), { ...reviewed(approve), headers });
  expect(done).toMatchObject({
    verdict: 'ALLOW',
    outcome: 'SUCCEEDED',
    output: { order: 1 },
    repeated: false,
    review: { state: 'APPROVED' },
  });
  expect(done.receipt.reasonCodes).toContain('HUMAN_APPROVED');
  expect([sendings, relay.requests.map(({ body }) => JSON.parse(body))]).toEqual([
    2,
    [done.envelope, done.envelope],
  ]);

  expect(await agent.resend(root, done.envelope, via)).toMatchObject({
    receipt: done.receipt,
    output: { order: 1 },
    repeated: true,
  });
  expect(api.requests).toHaveLength(1);
  expect(await agent.usage(root)).toMatchObject({
    used: { amount: usd('6000.00') },
    left: { amount: usd('4000.00') },
  });
});

test('without the option a REVIEW is returned, and another process can take it up, any number of times', async () => {
  const held = await agent.act(root, order(6000), via);
  expect([held.verdict, held.review, (await person.inbox.list()).items]).toEqual(['REVIEW', undefined, []]);
  const stopped = new AbortController();
  let pending;
  const waiting = {
    ...reviewed((request) => ((pending = request), stopped.abort(new Error('stopped')))),
    signal: stopped.signal,
  };
  await expect(agent.askForReview(root, held, waiting)).rejects.toThrow('stopped');
  await approve(pending);

  const [stored, later] = [JSON.parse(JSON.stringify(held)), await kitOf(buyer)];
  for (const repeated of [false, true])
    expect(await later.askForReview(root, stored, reviewed(nobodyIsAsked))).toMatchObject({
      verdict: 'ALLOW',
      repeated,
      review: { id: pending.id },
    });
  expect(api.requests).toHaveLength(1);
});

test.each([
  ['REFUSED', ({ id }) => answerReview(person, id, 'REFUSED'), 'DENY'],
  ['CANCELLED', ({ id }) => agent.cancel(id), 'REVIEW'],
])('after %s nothing more is sent, and sending it anyway runs nothing', async (state, onPending, verdict) => {
  const ended = await agent.act(root, order(6000), reviewed(onPending));
  expect([ended.verdict, ended.review.state, relay.requests.length]).toEqual(['REVIEW', state, 1]);
  expect([(await agent.send(root, ended.envelope, via)).verdict, api.requests]).toEqual([verdict, []]);
});

test('an approval does not raise a total that has filled up meanwhile', async () => {
  const denied = await agent.act(
    root,
    order(6000),
    reviewed(async (request) => {
      expect((await agent.act(root, order(4001), reviewed(nobodyIsAsked))).verdict).toBe('ALLOW');
      await approve(request);
    }),
  );
  expect([denied.verdict, denied.receipt.reasonCodes, api.requests.length]).toEqual([
    'DENY',
    ['BUDGET_EXCEEDED'],
    1,
  ]);
  await expect(agent.act(root, order(6000), reviewed(nobodyIsAsked))).rejects.toMatchObject({
    code: 'BUDGET_EXCEEDED',
  });
});

test('a REVIEW whose answer was lost is taken up by resend', async () => {
  relay.intercept = async ({ forward }, response) => (await forward(), response.destroy());
  const { envelope } = await agent.act(root, order(6000), reviewed(nobodyIsAsked)).catch((error) => error);
  relay.reset();
  expect(await agent.resend(root, envelope, reviewed(approve))).toMatchObject({ verdict: 'ALLOW', envelope });
  expect(api.requests).toHaveLength(1);
});

test("the gateway's outcomes and refusals are told apart", async () => {
  api.answer = (response) => json(response, 409, { error: 'sold out' });
  expect(await agent.act(root, order(10), via)).toMatchObject({
    verdict: 'ALLOW',
    outcome: 'FAILED',
    output: { error: 'sold out' },
  });
  api.answer = (response) => response.destroy();
  const error = await agent.act(root, order(10), via).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(OutcomeUnknown);
  await expect(agent.resend(root, error.envelope, via)).rejects.toThrow(
    'does not know whether it had an effect',
  );
  await expect(agent.act(root, order(10), { ...via, url: `${relay.url}/other` })).rejects.toMatchObject({
    code: 'ROUTE_NOT_LISTED',
  });
  expect(api.requests).toHaveLength(2);
});

test('a sub-agent can be given a lower total, and no higher one', async () => {
  const sub = party('sub');
  const delegate = (value) =>
    agent.delegate(root, { subject: sub.id, constraints: { maxTotalAmount: usd(value) } });
  await expect(delegate('10000.01')).rejects.toMatchObject({ code: 'CONSTRAINT_ESCALATION' });
  const [child, kit] = [await delegate('2500'), await kitOf(sub)];
  for (const reader of [agent, kit])
    expect((await reader.usage(child)).left).toEqual({ amount: usd('2500.00') });
  await expect(kit.usage(root)).rejects.toMatchObject({ code: 'NOT_FOUND' });
});
