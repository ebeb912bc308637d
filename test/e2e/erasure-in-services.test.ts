import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { coopSessionOf, sampleMessage, sampleProposal } from '../support/approvals.js';
import { party, revoke, usd } from '../support/cast.js';
import { connectTo, mcpWorld, outcomeOf, PRICED, requestIn, shopServer } from '../support/gateway-mcp.js';
import { ORDERS } from '../support/gateway.js';
import { eventually } from '../support/processes.js';
import { tracesIn } from '../support/stored-bytes.js';

// What the approvals service and the gateway keep of an erased chain, and of a person.

let world, ledger, service, approvals, privacy;

beforeAll(async () => {
  world = await mcpWorld();
  ({ ledger, service } = world);
  approvals = service.clientOf(world.agent);
  privacy = await ledger.token(['privacy']);
});

const inApprovalsStore = (texts) => tracesIn(service.options.data, service.options.store, texts);
function inGatewayStore(config, texts) {
  const { store } = JSON.parse(readFileSync(config, 'utf8'));
  return tracesIn(dirname(config), store.startsWith('postgres') ? store : undefined, texts);
}

async function endAndErase(id, principal = world.alice) {
  await ledger.client.record(await revoke({ id }, principal));
  await ledger.client.erasures.erase({ decision: id, reason: 'A test.' });
}

const receiptsUnder = (decision, count) =>
  eventually(async () =>
    expect((await ledger.client.search({ decision, kind: 'receipt' })).items).toHaveLength(count),
  );

test('both forget an erased chain: its proposal, a review, results, and a call of unknown outcome', async () => {
  const shop = shopServer(['order', 'other']);
  const limits = { ...PRICED, reviewAbove: usd('100'), propose: { maxTotalAmount: usd('1000') } };
  const tools = { order: { action: 'shop.order', ...limits }, other: { action: 'shop.other', ...limits } };
  const config = await world.configure({ ...shop.mcp, agent: world.agent, tools });
  const client = await connectTo(await world.start(config));

  const asked = await client.call('order', { item: 'private-first', total: 5 });
  const mandate = await world.sign(asked);
  const ran = await client.call('order', { item: 'private-first', total: 5 });
  const held = await client.call('order', { item: 'private-reviewed', total: 200 });
  await world.review(held, 'APPROVED');
  const { review } = await approvals.review(requestIn(held));
  const unknown = await client.call('order', { item: 'private-unknown', total: 6, then: 'throw' });
  await world.sign(await client.call('other', { item: 'stays', total: 5 }));
  const kept = await client.call('other', { item: 'stays', total: 5 });
  expect([ran, unknown, kept].map(outcomeOf)).toEqual(['SUCCEEDED', 'UNKNOWN', 'SUCCEEDED']);
  await receiptsUnder(mandate.decisionRef, 3);

  const inApprovals = ['private-first', mandate.id, mandate.decisionRef, review.id];
  const inGateway = [
    ...['private-first', 'private-reviewed', 'private-unknown', mandate.id],
    ...[JSON.parse(ran.content[0].text).order, ran._meta['hacp/receipt'].id],
  ];
  expect(await inApprovalsStore(inApprovals)).toEqual(inApprovals);
  expect(await inGatewayStore(config, inGateway)).toEqual(inGateway);

  await endAndErase(mandate.decisionRef);
  await eventually(async () => {
    expect(await inApprovalsStore([...inApprovals, ...inGateway])).toEqual([]);
    expect(await inGatewayStore(config, [...inApprovals, ...inGateway])).toEqual([]);
  });
  const proposal = await approvals.proposal(requestIn(asked));
  expect([proposal.state, proposal.erased, proposal.mandate]).toEqual(['APPROVED', true, undefined]);

  // Nothing under the erased Mandate runs again, and the other chain keeps its stored result.
  expect(outcomeOf(await client.call('order', { item: 'private-reviewed', total: 200 }))).toBe(
    'AUTHORITY_PENDING',
  );
  expect((await client.call('other', { item: 'stays', total: 5 })).content[0]).toEqual(kept.content[0]);
  expect([shop.calls('order').length, shop.calls('other').length]).toEqual([2, 1]);
});

test('a gateway that was stopped during an erasure forgets at its next start, and still bars a second run', async () => {
  const config = await world.configure(undefined, { routes: [ORDERS], upstream: world.api.url });
  const { decision, root, order } = await world.grant();
  const envelope = await order(30);
  const first = await world.start(config);
  await first.send(envelope);
  await receiptsUnder(decision.id, 1);
  await first.close();
  expect(await inGatewayStore(config, [root.id])).toEqual([root.id]);
  await endAndErase(decision.id);

  const second = await world.start(config);
  await eventually(async () => expect(await inGatewayStore(config, [root.id])).toEqual([]));
  expect((await second.send(envelope)).receipt.verdict).toBe('DENY');
  expect(world.api.requests).toHaveLength(1);
});

test('approvals forget deletes a person, once no hold, open request or Decision is in the way', async () => {
  const bob = await service.person('bob');
  const forget = (token, ...flags) =>
    ledger.cli(['approvals', 'forget', bob.id, '--approvals', service.url, '--token', token, ...flags]);
  const refusal = async (token = privacy) =>
    (await service.http('/v1/people/forget', { token, json: { person: bob.id } })).json.code;
  await service.http('/v1/invites', { json: { person: bob.id, email: 'bob@private.example' } });
  const message = sampleMessage('q', { type: 'SYMBOLIC', label: 'private question' });
  const question = await approvals.ask({ person: bob.id, session: 's', message });
  const session = await coopSessionOf(approvals, question);

  expect(await refusal(world.agent.token)).toBe('FORBIDDEN');
  expect(await refusal(await ledger.token(['privacy'], [party('carol').id]))).toBe('FORBIDDEN');
  expect(await refusal()).toBe('CHAIN_LIVE');
  await bob.inbox.answer(question.id, { value: 'private answer' });

  const { id } = await approvals.propose(sampleProposal(bob));
  await bob.inbox.approve(id, await bob.shown(id));
  const { decision } = await approvals.proposal(id, { wait: 25 });
  expect(await refusal()).toBe('CHAIN_LIVE');
  await endAndErase(decision.id, bob);

  const hold = await ledger.client.erasures.hold({ principal: bob.id, reason: 'A dispute.' });
  expect(await refusal()).toBe('UNDER_HOLD');
  await ledger.client.erasures.release(hold.id, { reason: 'Settled.' });

  const traces = [bob.id, 'bob@private.example', 'private question', 'private answer'];
  expect((await forget(privacy)).code).toBe(2);
  expect((await forget(privacy, '--dry-run')).stdout).toMatch(
    /^Would delete 2 requests, .* 1 invite, the e-mail/,
  );
  expect(await inApprovalsStore(traces)).toEqual(traces);
  expect((await forget(privacy, '--yes')).code).toBe(0);
  expect(await inApprovalsStore(traces)).toEqual([]);
  expect((await ledger.client.interactions({ session })).items).toEqual([]);
  expect((await forget(privacy, '--yes')).stdout).toMatch(/^Deleted 0 requests/);
});
