import type { ActionSummary } from '#rules';
import { LinkTo, Name } from './names.js';
import { Facts } from './parts.js';
import { legible, money } from './words.js';

export const amountIn = ({ currency, amount }: ActionSummary): string | undefined =>
  currency === undefined || amount === undefined ? undefined : money(currency, amount);

/** Who took part in an action, as far as that is known. */
export const Parties = ({ about: { agent, receiver, principal } }: { about: ActionSummary }) => (
  <Facts
    items={[
      ['agent', agent && <Name named="agent" id={agent} />],
      ['receiver', receiver && <Name named="receiver" id={receiver} />],
      ['for', principal && <Name named="person" id={principal} />],
    ]}
  />
);

/** An action's type, amount and target, and then its parties. With `index`, it leads to that entry's page. */
export function ActionWords({ about, index }: { about: ActionSummary; index?: number }) {
  const type = <bdi>{about.action === undefined ? 'Unknown action' : legible(about.action)}</bdi>;
  return (
    <>
      <p class="action">
        <strong>
          {index === undefined ? (
            type
          ) : (
            <LinkTo named="entry" id={String(index)}>
              {type}
            </LinkTo>
          )}
        </strong>{' '}
        <bdi class="amount">{amountIn(about)}</bdi>{' '}
        <bdi class="note">
          {about.target === undefined
            ? 'its envelope is not recorded, or is withheld'
            : legible(about.target)}
        </bdi>
      </p>
      <Parties about={about} />
    </>
  );
}
