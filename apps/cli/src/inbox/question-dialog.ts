import { APPROVAL_LIMITS, type Answer } from '#approvals';
import { parseJson, Refusal } from '#hacp';
import { readText } from '../input.js';
import { rows } from './layout.js';
import type { Person } from './person.js';
import {
  answerLines,
  headingLines,
  partLines,
  questionLines,
  valueNameOf,
  type Leaf,
  type Part,
} from './question-view.js';
import { expectState, type OpenQuestion } from './request.js';
import type { Terminal } from './terminal.js';
import { fitting, invalidAnswer, promptFor, typedValue } from './typed-value.js';

const COMMANDS = {
  '/say WORDS': 'answer the whole question in your own words',
  '/later': 'leave it unanswered',
  '/cannot': 'tell the agent that it cannot be shown here',
  '/lines': 'type several lines',
  '/file PATH': "use a text file's content",
  '/json VALUE': 'give any JSON value, such as "" or {"a": 1}',
  '//TEXT': 'text that starts with a slash',
};

/** A value for the shape being asked, or something that ends the whole question. */
type Reply = GivenAnswer | { later: true };
type GivenAnswer = Answer | { value: unknown };

/** Shows a question, and sends what the person answers. It says whether anything was sent. */
export async function answer(terminal: Terminal, person: Person, open: OpenQuestion): Promise<boolean> {
  terminal.say('');
  const reply = await (open.question.kind === 'notification' ? acknowledge : compose)(terminal, open);
  if ('later' in reply) return false;
  terminal.say(await send(person, open.id, reply));
  return true;
}

/** Sends an answer, and says so in words. */
export async function send({ inbox }: Person, id: string, reply: GivenAnswer): Promise<string> {
  const item = await inbox.answer(id, reply as Answer);
  if ('dismiss' in reply) return `Dismissed ${id}.`;
  expectState(item, 'ANSWERED', 'REJECTED', 'UNRENDERABLE');
  return `${item.state === 'REJECTED' ? 'Rejected' : 'Answered'} ${id}.`;
}

async function acknowledge(terminal: Terminal, open: OpenQuestion): Promise<Reply> {
  await terminal.page(questionLines(open, terminal.width));
  for (;;) {
    const choice = await terminal.choose('It needs no answer.', ['dismiss', 'reply', 'later']);
    if (choice !== 'reply') return choice === 'dismiss' ? { dismiss: true } : { later: true };
    const text = await terminal.ask('Your words: ');
    if (text.trim() !== '') return { text };
  }
}

/** An answer counts once, so it is shown whole before it is sent. */
async function compose(terminal: Terminal, open: OpenQuestion): Promise<Reply> {
  const { shape } = open.question;
  await terminal.page(headingLines(open, terminal.width));
  terminal.say('At a prompt, /say WORDS answers in your own words, and /help lists more.');
  for (;;) {
    const reply = await askFor(terminal, open, { shape, path: [] });
    if (!('value' in reply)) return reply;
    await terminal.page(['', 'Your answer:', ...answerLines(shape, reply.value, terminal.width)]);
    const choice = await terminal.choose('Send it?', ['yes', 'again', 'words', 'later']);
    if (choice === 'yes') return reply;
    if (choice === 'later') return { later: true };
    const text = choice === 'words' ? await terminal.ask('Your words: ') : '';
    if (text.trim() !== '') return { text };
  }
}

async function askFor(terminal: Terminal, open: OpenQuestion, part: Part): Promise<Reply> {
  const { shape, path } = part;
  await terminal.page(partLines(part, valueNameOf(open), terminal.width));
  if (shape.type !== 'COMPOSITE') {
    // An offer is accepted as it stands, or answered in words.
    const isFixed = open.question.kind === 'offer' && shape.value !== undefined;
    return isFixed ? { value: shape.value } : askForLeaf(terminal, shape);
  }
  const members: [string, unknown][] = [];
  for (const field of shape.fields) {
    const reply = await askFor(terminal, open, { shape: field.shape, path: [...path, field.key] });
    if (!('value' in reply)) return reply;
    members.push([field.key, reply.value]);
  }
  return { value: Object.fromEntries(members) };
}

async function askForLeaf(terminal: Terminal, leaf: Leaf): Promise<Reply> {
  if (leaf.value !== undefined) terminal.say('An empty line keeps the default.');
  for (;;) {
    try {
      const reply = await replyIn(await terminal.ask(promptFor(leaf)), leaf, terminal);
      if (reply) return reply;
      const table = Object.entries(COMMANDS).map(([label, text]) => ({ label, text }));
      terminal.write(rows(table, terminal.width));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      terminal.say(`Not taken: ${error.message}.`);
    }
  }
}

/** Only a command starts with one slash, so no value can be taken for one. Gives nothing if the person needs help. */
async function replyIn(typed: string, leaf: Leaf, terminal: Terminal): Promise<Reply | undefined> {
  if (typed === '') return leaf.value === undefined ? undefined : { value: leaf.value };
  const [, command, rest = ''] = /^\/(?!\/)(\S*)\s*([^]*)$/.exec(typed) ?? [];
  switch (command) {
    case undefined:
      return { value: typedValue(leaf, typed.replace(/^\//, '')) };
    case 'say':
      if (rest.length > APPROVAL_LIMITS.textCharacters)
        throw invalidAnswer(`that is over ${APPROVAL_LIMITS.textCharacters} characters`);
      return rest === '' ? undefined : { text: rest };
    case 'later':
      return { later: true };
    case 'cannot':
      return { unrenderable: true };
    case 'json':
      return { value: fitting(leaf, parseJson(rest)) };
    case 'file':
      // `-` would mean standard input, which is the keyboard.
      return rest === '' || rest === '-'
        ? undefined
        : { value: typedValue(leaf, await readText(rest.trim())) };
    case 'lines':
      terminal.say('End with a line that holds only a full stop.');
      return { value: typedValue(leaf, await terminal.ask('First line: ', undefined, '.')) };
    default:
      return undefined;
  }
}
