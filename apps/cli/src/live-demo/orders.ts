import type { ActionResult } from '#agent';
import { formatAmount, isObject, parseAmount, Refusal, type Amount, type Mandate } from '#hacp';
import { valueInWords } from '#inbox';
import { counted } from '#plural';
import type { Running } from './servers.js';
import { SHOP } from './shop.js';

export const LAPTOPS = 20;
const ONE = parseAmount(1) ?? 0n;
const PRICE = 1400n * ONE;

export interface Order {
  quantity: number;
  amount: { currency: string; value: string };
}

/** The largest order that the signed limits allow, if any, and one that costs more than they allow. */
export function ordersUnder({ constraints: { maxAmount, maxQuantity } }: Mandate): {
  within?: Order;
  above: Order;
} {
  const { currency, value } = isObject(maxAmount) ? maxAmount : {};
  const limit = parseAmount(value) ?? 0n;
  const quantity = Math.min(LAPTOPS, Number(maxQuantity), Number(limit / PRICE));
  const order = (cost: Amount): Order => ({
    quantity: Math.max(1, quantity),
    amount: { currency: String(currency), value: formatAmount(cost) },
  });
  return {
    within: quantity > 0 ? order(BigInt(quantity) * PRICE) : undefined,
    above: order(limit + 1000n * ONE),
  };
}

export const orderInWords = ({ quantity, amount }: Order): string =>
  `${counted(quantity, 'laptop')} for ${valueInWords(amount)}`;

/** Sends an order, and says what the shop answered. There is no answer if the person has taken the shop out of the audience. */
export async function place(
  { agent, shop }: Running,
  mandate: Mandate,
  order: Order,
): Promise<{ answer?: ActionResult; line: string }> {
  try {
    const action = { target: `${SHOP}/orders`, parameters: { ...order } };
    const answer = await agent.act(mandate, action, { url: `${shop.url}/orders`, headers: shop.headers });
    return {
      answer,
      line: `The shop's signed Receipt says ${answer.verdict} (${answer.receipt.reasonCodes.at(-1)}).`,
    };
  } catch (error) {
    if (!(error instanceof Refusal && error.code === 'TARGET_OUTSIDE_AUDIENCE')) throw error;
    return { line: 'It is not sent: the Mandate is not for this shop.' };
  }
}
