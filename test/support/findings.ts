import { everyItem } from '#client';
import { all } from './feature.js';

export const itemsOf = (client, query = {}) =>
  all(everyItem((page) => client.findings({ ...query, ...page })));

/** The findings that some items leave open. */
export const openAfter = (items) =>
  [...new Map(items.map((item) => [item.id, item])).values()].filter(({ state }) => state === 'open');

/** In a form in which the ledger's findings and those of `verify` can be compared. */
export const comparable = (findings) =>
  findings
    .map(({ index, code, severity, recordId, related, message }) =>
      JSON.stringify([
        index,
        code,
        severity,
        recordId,
        related,
        message.replace(/ down at .*, saying .*/s, ' down.'),
      ]),
    )
    .sort();

/** Holds the open findings, and the sum of all changes, to what `verify` says of the disclosed whole log. Gives the changes. */
export async function expectSameAsVerify(ledger) {
  const { authentic, findings } = await ledger.verify(await ledger.bundle({ disclose: true }), {
    wholeLog: true,
  });
  const items = await itemsOf(ledger.client);
  expect(authentic).toBe(true);
  expect(comparable(openAfter(items))).toEqual(comparable(findings));
  expect(comparable(await itemsOf(ledger.client, { state: 'open' }))).toEqual(comparable(findings));
  return items;
}
