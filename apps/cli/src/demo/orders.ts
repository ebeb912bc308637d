import type { Action, ActionResult, Agent } from '#agent';
import { Refusal, type Mandate } from '#hacp';
import { valueInWords } from '#inbox';
import { counted } from '#plural';
import { audienceOf, type SupplierName, type Suppliers } from './suppliers.js';

export interface Order {
  path: string;
  laptops: number;
  dollars: string;
}

export const ORDER: Order = { path: '/orders', laptops: 7, dollars: '9800.00' };
export const RUSH_ORDER: Order = { path: '/rush-orders', laptops: 2, dollars: '3400.00' };

/** An agent, with the Mandate that it acts under. */
export interface Buyer {
  agent: Agent;
  mandate: Mandate;
}

export const orderInWords = ({ laptops, dollars }: Order): string =>
  `${counted(laptops, 'laptop')} for ${valueInWords({ currency: 'USD', value: dollars })}`;

export const verdictInWords = ({ verdict, receipt }: ActionResult): string =>
  `${verdict} (${receipt.reasonCodes.at(-1)})`;

/** The shops read `total` and `count`. Limits are compared with `amount` and `quantity`. */
export const actionFor = (audience: string, { path, laptops, dollars }: Order): Action => ({
  target: `${audience}${path}`,
  parameters: {
    total: dollars,
    count: laptops,
    amount: { currency: 'USD', value: dollars },
    quantity: laptops,
  },
});

export const addressOf = (suppliers: Suppliers, name: SupplierName, { agent }: Buyer, { path }: Order) => ({
  url: `${suppliers.urls[name]}${path}`,
  headers: suppliers.headersOf(agent.id),
});

/** Sends an order, and says what the supplier answered. There is no answer if Alice has taken it out of the audience. */
export async function place(
  suppliers: Suppliers,
  name: SupplierName,
  buyer: Buyer,
  order: Order,
): Promise<{ answer?: ActionResult; line: string }> {
  const audience = audienceOf(name);
  try {
    const answer = await buyer.agent.act(
      buyer.mandate,
      actionFor(audience, order),
      addressOf(suppliers, name, buyer, order),
    );
    return { answer, line: `${audience}: ${verdictInWords(answer)}` };
  } catch (error) {
    if (!(error instanceof Refusal && error.code === 'TARGET_OUTSIDE_AUDIENCE')) throw error;
    return { line: `${audience}: not sent, since the Mandate is not for this supplier` };
  }
}
