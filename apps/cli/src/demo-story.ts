import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { LedgerClient } from '#client';
import {
  attestDecision,
  createEnvelope,
  createRevocation,
  delegateMandate,
  issueMandate,
  proposeDecision,
  verifyAction,
  type Mandate,
} from '#hacp';
import { LedgerResolver } from '#receiver';
import { saveBundle } from './commands/export.js';
import { identityOf, publicPartOf } from './key-file.js';
import { reportLines } from './report-text.js';
import { IN_PARALLEL } from './signature-pool.js';
import { verifyFile } from './verify-file.js';

export interface Step {
  title: string;
  lines: string[];
}

const AIRLINE = 'https://api.example-air.example';
const usd = (value: string) => ({ currency: 'USD', value });

/** Runs the demo against a real ledger. No printed outcome is scripted. */
export async function* tellStory(
  ledger: LedgerClient,
  verifierKey: string,
  folder: string,
): AsyncGenerator<Step> {
  const alice = identityOf('did:web:acme.example:users:alice');
  const travel = identityOf('did:web:agents.acme.example:travel');
  const booking = identityOf('did:web:agents.acme.example:booking');
  const airline = identityOf('did:web:api.example-air.example:hacp');
  for (const party of [alice, travel, booking, airline]) await ledger.registerKey(publicPartOf(party));
  yield {
    title: 'A new ledger registers the keys of Alice, her two agents and the airline.',
    lines: [`verifier key ${verifierKey}`],
  };

  const intent = {
    type: 'flight.book',
    statement: 'Book a Friday afternoon flight to New York for at most USD 600.',
  };
  const proposal = proposeDecision({
    principal: { id: alice.controller, type: 'HUMAN' },
    intent,
    constraints: { destination: ['NYC'], maxAmount: usd('600.00') },
  });
  const decision = await attestDecision(
    proposal,
    { method: 'DIRECT_CONFIRMATION', assuranceLevel: 'HACP_L2' },
    alice,
  );
  yield {
    title: `Alice decides: "${intent.statement}"`,
    lines: [`Decision logged as entry ${(await ledger.record(decision)).index}`],
  };

  const notAfter = new Date(Date.now() + 86_400_000).toISOString();
  const root = await issueMandate(
    decision,
    { subject: travel.controller, audience: [AIRLINE], notAfter, maxDelegationDepth: 1 },
    alice,
  );
  const child = await delegateMandate(
    root,
    { subject: booking.controller, constraints: { maxAmount: usd('550.00') } },
    travel,
  );
  const statusLine = async (who: string, { id }: Mandate) => `${who}: ${(await ledger.status(id)).status}`;
  const statusLines = async () => [
    await statusLine('travel agent', root),
    await statusLine('booking sub-agent', child),
  ];
  for (const mandate of [root, child]) await ledger.record(mandate);
  yield {
    title: 'She mandates her travel agent, which delegates up to USD 550 to a booking sub-agent.',
    lines: await statusLines(),
  };

  const resolver = new LedgerResolver(ledger);
  const spent = new Set<string>();
  const airlineChecks = {
    ...resolver.lookUps,
    audience: AIRLINE,
    authenticatedAgent: booking.controller,
    verifier: airline.controller,
    signer: airline,
    revocations: resolver,
    nonces: { consume: (_: string, nonce: string) => !spent.has(nonce) && Boolean(spent.add(nonce)) },
  };
  const book = async (price: string): Promise<string[]> => {
    const action = {
      type: intent.type,
      target: `${AIRLINE}/flights/UA123`,
      parameters: { destination: 'NYC', amount: usd(price) },
    };
    const envelope = await createEnvelope(child, { action }, booking);
    const { receipt } = await verifyAction(envelope, airlineChecks);
    await ledger.record(envelope);
    return [
      `${receipt.verdict} (${receipt.reasonCodes.at(-1)}); Receipt logged as entry ${(await ledger.record(receipt)).index}`,
    ];
  };
  yield {
    title: 'The sub-agent books UA123 for USD 542. The airline verifies the chain, and asks the ledger.',
    lines: await book('542.00'),
  };

  const revocation = await createRevocation(
    { issuer: alice.controller, objectRef: root.id, reason: 'The trip is off.' },
    alice,
  );
  const { standing } = await ledger.record(revocation);
  yield {
    title: "Alice revokes her travel agent's Mandate.",
    lines: [`revocation: ${standing}`, ...(await statusLines())],
  };
  yield { title: 'The sub-agent tries to book again.', lines: await book('310.00') };

  const [file, edited] = [join(folder, 'bundle.ndjson'), join(folder, 'edited.ndjson')];
  await saveBundle(ledger, { decision: decision.id }, file);
  const honest = await verifyFile(file, verifierKey, IN_PARALLEL);
  yield {
    title: 'An auditor exports a bundle, and checks it offline with the verifier key alone.',
    lines: reportLines(honest),
  };

  await writeFile(edited, (await readFile(file, 'utf8')).replace('"542.00"', '"142.00"'));
  const forged = await verifyFile(edited, verifierKey, IN_PARALLEL);
  yield { title: 'Someone changes the price in a copy, from 542.00 to 142.00.', lines: reportLines(forged) };
  if (!honest.authentic || forged.authentic) throw new Error('the demo did not go as it should');
}
