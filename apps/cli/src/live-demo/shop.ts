import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { LedgerClient } from '#client';
import { expressHandler, Receiver } from '#receiver';
import { ReceiverStore } from '#receiver-store';
import type { Identity } from '../key-file.js';

export const SHOP = 'https://shop.example';

export interface Shop {
  /** Where `SHOP` really listens. */
  url: string;
  /** What its one customer authenticates with. */
  headers: Record<string, string>;
  close(): Promise<void>;
}

/** A shop that takes an order only under a live Mandate, and sends every Receipt to the ledger. */
export async function openShop(
  ledger: LedgerClient,
  key: Identity,
  customer: string,
  database: string,
): Promise<Shop> {
  const apiKey = crypto.randomUUID();
  const store = await ReceiverStore.open(database);
  const authenticate = ({ headers }: Request) => (headers.get('x-api-key') === apiKey ? customer : undefined);
  const receiver = new Receiver({ ledger, audience: SHOP, key, store, authenticate });
  let orders = 0;
  const server = createServer(expressHandler(receiver.protect(() => ({ order: ++orders }))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    headers: { 'x-api-key': apiKey },
    async close() {
      server.close().closeAllConnections();
      await receiver.close();
      await store.close();
    },
  };
}
