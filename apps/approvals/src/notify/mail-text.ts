import { legible, utc } from '#words';
import type { WaitingRequest } from './channel.js';

const LISTED = 10;

const ASKS = {
  proposal: 'asks for authority in your name',
  question: 'has a question for you',
  review: 'needs your approval for one action',
};

const FOOTER = [
  'A link here grants nothing. It works only on a device that you have enrolled.',
  'If you do nothing, a request expires and nothing is approved.',
].join('\n');

/** A mail cannot be erased, and a link in it could be a lure. So it holds none of the agent's words. */
export function mailAbout(requests: readonly WaitingRequest[]): { subject: string; text: string } {
  const { length } = requests;
  const subject = `${length === 1 ? 'A request is' : `${length} requests are`} waiting for you`;
  const paragraphs = requests
    .slice(0, LISTED)
    .map(
      ({ agent, type, expiresAt, url }) =>
        `The agent ${legible(JSON.stringify(agent))} ${ASKS[type]}.\nAnswer by ${utc(expiresAt)} UTC:\n${url}`,
    );
  const more = length > LISTED ? [`Your inbox has ${length - LISTED} more.`] : [];
  return { subject, text: `${[...paragraphs, ...more, FOOTER].join('\n\n')}\n` };
}
