import { APPROVAL_LIMITS, type LimitChanges } from '#approvals';
import { Refusal } from '#hacp';
import type { Terms } from '#rules';
import { rows } from './layout.js';
import { limitChange } from './limit-changes.js';
import { LIMIT_NAMES, type LimitName } from './limit-names.js';
import type { Person } from './person.js';
import { contextLines, termLines } from './proposal-view.js';
import { approve, changeLimits, expectState, objectionTo, type OpenProposal } from './request.js';
import type { Terminal } from './terminal.js';

export const signedInWords = ({ isPinned }: Person, { id }: OpenProposal): string =>
  `Signed ${id}.${isPinned ? ' The ledger has proved that it holds the confirmation and your answer.' : ''}`;

/** Shows a proposal, and does what the person says. It gives the proposal as last shown, with its state. */
export async function decide(
  terminal: Terminal,
  person: Person,
  first: OpenProposal,
): Promise<OpenProposal & { state: 'APPROVED' | 'REJECTED' | 'PENDING' }> {
  await terminal.page(['', ...contextLines(first, terminal.width)]);
  for (let proposal = first; ;) {
    const isSeen = await terminal.page(termLines(proposal, terminal.width));
    const choice =
      isSeen && !objectionTo(proposal)
        ? await terminal.choose('Sign these terms?', ['yes', 'no', 'change', 'later'])
        : await terminal.choose(isSeen ? 'This cannot be signed.' : 'To sign, show it all.', [
            'show',
            'no',
            'change',
            'later',
          ]);
    if (choice === 'later') return { ...proposal, state: 'PENDING' };
    if (choice === 'yes') {
      await approve(person, proposal);
      terminal.say(signedInWords(person, proposal));
      return { ...proposal, state: 'APPROVED' };
    }
    if (choice === 'no' && (await reject(terminal, person, proposal)))
      return { ...proposal, state: 'REJECTED' };
    const changes = choice === 'change' && (await askForChange(terminal, proposal.confirmation.terms));
    if (changes) proposal = await changeLimits(person, proposal, changes);
    terminal.say('');
  }
}

async function reject(terminal: Terminal, { inbox }: Person, { id }: OpenProposal): Promise<boolean> {
  terminal.say('Tell the agent why, or what to do instead. An empty line goes back.');
  let text: string;
  while ((text = await terminal.ask('Correction: ')).length > APPROVAL_LIMITS.textCharacters)
    terminal.say(`That is over ${APPROVAL_LIMITS.textCharacters} characters.`);
  if (text.trim() === '') return false;
  expectState(await inbox.answer(id, { text }), 'REJECTED');
  terminal.say(`Rejected ${id}.`);
  return true;
}

async function askForChange(terminal: Terminal, terms: Terms): Promise<LimitChanges | undefined> {
  const table = Object.entries(LIMIT_NAMES).map(([label, text]) => ({ label, text }));
  terminal.write(rows(table, terminal.width));
  terminal.say('Type a limit and its new value, such as: total-amount 25000. An empty line goes back.');
  for (;;) {
    const [, name = '', value = ''] = /^\s*(\S*)([^]*)$/.exec(await terminal.ask('Change: ')) ?? [];
    if (name === '') return undefined;
    try {
      if (Object.hasOwn(LIMIT_NAMES, name)) return limitChange(name as LimitName, value, terms);
      terminal.say(`Start with one of: ${Object.keys(LIMIT_NAMES).join(', ')}.`);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      terminal.say(`Not changed: ${error.message}.`);
    }
  }
}
