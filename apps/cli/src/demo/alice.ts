import { readConfirmation } from '#approvals';
import { InboxClient, readAction } from '#inbox';
import { identityOf, publicPartOf } from '../key-file.js';
import { ALICE, type Running } from './servers.js';

/** What the story needs Alice to do. */
export type Task = 'proposal' | 'review' | 'question' | 'revocation';

/** Does a task for the request or Decision with this id, or gives lines that ask the user to do it. */
export type Alice = (task: Task, id: string) => Promise<string[]>;

const INSTRUCTIONS: Record<Task, string> = {
  proposal: 'lower the total to 25,000 and sign, or reject it',
  review: 'open the request in the inbox, and approve or refuse it',
  question: 'answer it, with its controls or in your own words',
  revocation: 'open "My agents", see what they did, and revoke',
};

export const aliceInBrowser: Alice = (task) => Promise.resolve([`In the browser: ${INSTRUCTIONS[task]}.`]);

/** Enrols a key of her own, and uses the same client as the web inbox. */
export async function scriptedAlice({ approvalsUrl: url, invite, ledger }: Running): Promise<Alice> {
  const signer = identityOf(ALICE);
  const inbox = new InboxClient({ url, person: ALICE, signer, trust: ledger.trust });
  await inbox.enrol({ invite: invite.split('/').at(-1) ?? '', key: publicPartOf(signer), label: 'Phone' });
  const script: Record<Task, (id: string) => Promise<unknown>> = {
    async proposal(id) {
      const constraints = { maxTotalAmount: { currency: 'USD', value: '25000.00' } };
      const lowered = await inbox.change(id, readConfirmation((await inbox.item(id)).message), {
        constraints,
      });
      return inbox.approve(id, readConfirmation(lowered.message));
    },
    review: async (id) => inbox.review(id, readAction(await inbox.item(id), ALICE), 'APPROVED'),
    question: (id) => inbox.answer(id, { value: { office: 'Lisbon', days: 7 } }),
    revocation: (id) => inbox.revoke(id, 'The quarter is over.'),
  };
  return (task, id) => script[task](id).then(() => []);
}
