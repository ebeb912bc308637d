// Asks a person for authority, delegates to a sub-agent, and books a flight. See README.md beside this file.
import { Agent, loadKey } from 'hacp-ledger/agent';

const { LEDGER_URL: ledgerUrl, LEDGER_APPROVALS_URL: approvalsUrl, ...env } = process.env;
const servers = { ledgerUrl, approvalsUrl, verifierKey: env.LEDGER_VERIFIER_KEY };
const planner = new Agent({ ...servers, key: await loadKey('planner.key.json'), token: env.PLANNER_TOKEN });
const booker = new Agent({ ...servers, key: await loadKey('booker.key.json'), token: env.BOOKER_TOKEN });

const tomorrow = new Date(Date.now() + 86_400_000).toISOString();
const proposal = {
  principal: { id: 'did:web:example.com:alice', type: 'HUMAN' },
  communication: 'Book me a flight to New York, under USD 600.',
  rationale: 'UA123 leaves on Friday, for USD 542.',
  intent: { type: 'flight.book', statement: 'Book a flight to New York.' },
  mandate: { audience: ['https://air.example'], notAfter: tomorrow, maxDelegationDepth: 1 },
};
const outcome = await planner.requestAuthority(proposal, { onPending: ({ url }) => console.log(url) });
if (outcome.state !== 'APPROVED') throw new Error(`${outcome.state}: ${outcome.correction ?? 'no booking'}`);

const mandate = await planner.delegate(outcome.mandate, { subject: booker.id });
const amount = { currency: 'USD', value: '542.00' };
const action = { target: 'https://air.example/flights/UA123', parameters: { amount } };
const via = { url: `${env.AIRLINE_URL}/flights/UA123`, headers: { 'x-api-key': env.AIRLINE_API_KEY } };
const { verdict, receipt } = await booker.act(mandate, action, via);
console.log(verdict, receipt.reasonCodes.at(-1));
