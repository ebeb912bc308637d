// Asks Alice for a budget, and orders laptops from the shop through the gateway. See README.md beside this file.
import { Agent, loadKey } from 'hacp-ledger/agent';

const { LEDGER_URL: ledgerUrl, LEDGER_APPROVALS_URL: approvalsUrl, ...env } = process.env;
const agent = new Agent({
  key: await loadKey('orderer.key.json'),
  token: env.BUYER_TOKEN,
  verifierKey: env.LEDGER_VERIFIER_KEY,
  ledgerUrl,
  approvalsUrl,
});
const SHOP = 'https://shop.example';
const GATEWAY = env.GATEWAY_URL ?? 'http://127.0.0.1:8472';
const onPending = ({ url }) => console.log(`Alice is asked at ${url}`);

const { state, mandate } = await agent.requestAuthority(
  {
    principal: { id: 'did:web:acme.example:users:alice', type: 'HUMAN' },
    communication: 'Order laptops, for at most USD 10,000 in all.',
    rationale: 'The new team starts on Monday.',
    intent: { type: 'order.place', statement: 'Order laptops.' },
    constraints: { maxTotalAmount: { currency: 'USD', value: '10000.00' } },
    mandate: { audience: [SHOP], notAfter: new Date(Date.now() + 86_400_000).toISOString() },
  },
  { onPending },
);
if (state !== 'APPROVED') throw new Error(`the proposal is ${state}`);

for (const [path, count, total] of [
  ['/orders', 2, '2800.00'],
  ['/orders', 2, '2000.00'], // the wrong price, which the shop refuses
  ['/rush-orders', 2, '3400.00'], // over the gateway's threshold for a review
  ['/orders', 3, '4200.00'], // more than is left
]) {
  // The shop reads `count` and `total`, and Alice's limits are compared with `quantity` and `amount`.
  const parameters = { count, total, quantity: count, amount: { currency: 'USD', value: total } };
  const { verdict, outcome, receipt } = await agent.act(
    mandate,
    { target: SHOP + path, parameters },
    {
      url: GATEWAY + path,
      headers: { authorization: `Bearer ${env.BUYER_KEY}` },
      review: { rationale: 'Two people start tomorrow.', onPending },
    },
  );
  console.log(`${path} ${total}: ${verdict} ${outcome ?? receipt.reasonCodes.at(-1)}`);
}
console.log(`Left: USD ${(await agent.usage(mandate)).left.amount.value}`);
