// An airline's booking API, protected by HACP. See README.md beside this file.
import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import express from 'express';
import { LedgerClient } from 'hacp-ledger/client';
import { keyPair } from 'hacp-ledger/key-pair';
import { expressHandler, Receiver } from 'hacp-ledger/receiver';
import { ReceiverStore } from 'hacp-ledger/receiver/store';

const { LEDGER_URL: url, LEDGER_TOKEN: token, LEDGER_VERIFIER_KEY: verifierKey, ...env } = process.env;
const { privateKeyJwk, ...key } = JSON.parse(readFileSync(env.KEY_FILE, 'utf8'));
const agents = new Map(Object.entries(JSON.parse(env.AGENTS)));

const receiver = new Receiver({
  ledger: new LedgerClient({ url, token, verifierKey }),
  audience: 'https://air.example',
  key: { ...key, sign: keyPair(createPrivateKey({ key: privateKeyJwk, format: 'jwk' })).sign },
  store: await ReceiverStore.open(env.DATABASE ?? 'airline.db'),
  // API keys stand in here for OAuth, mTLS or whatever the airline already uses.
  authenticate: (request) => agents.get(request.headers.get('x-api-key')),
  revocation: env.STAPLED_SECONDS && { stapledMaxAgeMs: env.STAPLED_SECONDS * 1000 },
});

const book = receiver.protect(({ envelope, decision }) => ({
  booking: { flight: envelope.action.target.split('/').at(-1), for: decision.principal.id },
}));

const server = express()
  .get('/.well-known/hacp.json', expressHandler(receiver.discovery))
  .post('/flights/:id', expressHandler(book))
  .listen(env.PORT ?? 8471, '127.0.0.1', () =>
    console.log(`The airline is on http://127.0.0.1:${server.address().port}`),
  );
