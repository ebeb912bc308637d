import { hostname } from 'node:os';
import { pairingCodeOf, REQUEST_ID_PREFIXES } from '#approvals';
import { Digest, parseJson, Refusal } from '#hacp';
import { about } from '../input.js';
import { publicPartOf } from '../key-file.js';
import { EXIT, print, warn, wrongCall } from '../output.js';
import { actionLines, authorityLines, SERVICES_WORD } from './authority-view.js';
import * as authority from './authority.js';
import * as device from './devices.js';
import { InteractiveInbox, summaryInWords } from './interactive.js';
import { brief, sentence } from './layout.js';
import { limitChange, secondsIn } from './limit-changes.js';
import type { LimitName } from './limit-names.js';
import { pagesOf, personOf, type InboxOptions, type Person } from './person.js';
import { printLines, printPage, terminalFor, unlessLeft, WIDTH } from './printing.js';
import { decide, signedInWords } from './proposal-dialog.js';
import { contextLines, termLines } from './proposal-view.js';
import { answer as askForAnswer, send } from './question-dialog.js';
import { questionLines } from './question-view.js';
import * as request from './request.js';
import { approveReview, printReview, refuseReview } from './review-commands.js';
import type { Terminal } from './terminal.js';
import { fitting } from './typed-value.js';

// What `hacp-ledger inbox` and each of its subcommands do. `commands/inbox.ts` loads this only when one of them runs.

export async function interactive(options: InboxOptions): Promise<void> {
  if (options.json) throw wrongCall('--json needs a subcommand, such as list');
  const terminal = terminalFor(options, 'give a subcommand, such as list');
  await unlessLeft(terminal, new InteractiveInbox(terminal, await personOf(options)).run());
}

export async function list(options: InboxOptions): Promise<void> {
  const { inbox } = await personOf(options);
  const page = await pagesOf((cursor) => inbox.list({ cursor, limit: 1000 }));
  const lines = page.items.map((item) => `${brief(item.id)}  ${summaryInWords(item)}`);
  printPage(options, page, lines, 'Nothing waits for you.');
}

export async function show(options: InboxOptions, id: string): Promise<void> {
  const open = await request.openRequest(await personOf(options), id);
  if (open.type === 'proposal') printProposal(options, open, 'PENDING');
  else if (open.type === 'review') printReview(options, open);
  else printLines(options, open, questionLines(open, WIDTH));
}

export async function approve(
  options: InboxOptions & { yes?: boolean; terms?: string; within?: string },
  id: string,
): Promise<void> {
  const { yes, terms, within } = options;
  const validForSeconds = within === undefined ? undefined : secondsIn(within);
  if (within !== undefined && !validForSeconds)
    throw wrongCall('--within takes a time such as 30m, 2h or 3d');
  if (terms !== undefined && !Digest.safeParse(terms).success)
    throw wrongCall('--terms takes the digest that show prints, with its sha256:');
  const terminal = yes
    ? undefined
    : terminalFor(options, 'nothing was signed. Read the terms with show, then add --yes --terms DIGEST');
  const person = await personOf(options);
  const open = await request.openRequest(person, id);
  if (open.type === 'question') throw wrongCall(`${id} is a question: ${USES.question}`);
  const termsDigest = open.type === 'review' ? open.action.receiptDigest : open.confirmation.termsDigest;
  if (terms !== undefined && terms !== termsDigest)
    throw new Refusal('TERMS_CHANGED', `the terms of ${id} are not those of --terms. Nothing was signed`);
  if (open.type === 'review') return approveReview({ ...options, validForSeconds }, person, open, terminal);
  if (within !== undefined) throw wrongCall(`--within is for a review. To end ${id} sooner, use change`);
  return approveProposal(options, person, open, terminal);
}

async function approveProposal(
  options: InboxOptions,
  person: Person,
  proposal: request.OpenProposal,
  terminal?: Terminal,
): Promise<void> {
  if (!terminal) {
    await request.approve(person, proposal);
    return printProposal(options, proposal, 'APPROVED', signedInWords(person, proposal));
  }
  const decided = await unlessLeft(terminal, decide(terminal, person, proposal));
  if (options.json) printProposal(options, decided ?? proposal, decided?.state ?? 'PENDING');
  if (decided?.state === 'APPROVED') return;
  terminal.say('Nothing was signed.');
  process.exitCode = EXIT.failed;
}

export async function change(
  options: InboxOptions,
  id: string,
  limit: LimitName,
  value: string[],
): Promise<void> {
  const person = await personOf(options);
  const before = await openAs('proposal', person, id);
  const after = await request.changeLimits(
    person,
    before,
    limitChange(limit, value.join(' '), before.confirmation.terms),
  );
  printProposal(options, after, 'PENDING', 'Changed, and not signed yet. Sign it with approve.');
}

export async function reject(options: InboxOptions & { text?: string }, id: string): Promise<void> {
  const { text } = options;
  if (id.startsWith(REQUEST_ID_PREFIXES.review)) {
    const person = await personOf(options);
    return refuseReview(options, person, await openAs('review', person, id));
  }
  if (text === undefined)
    throw wrongCall('give --text: why, or what to do instead. Only a review needs none');
  print(options, { id, text }, await send(await personOf(options), id, { text }));
}

export async function answer(options: InboxOptions & { value?: string }, id: string): Promise<void> {
  const { value: json } = options;
  const terminal =
    json === undefined ? terminalFor(options, 'give --value JSON, or use reject --text') : undefined;
  const person = await personOf(options);
  const open = await openAs('question', person, id);
  if (!terminal) {
    const value = fitting(
      open.question.shape,
      about('--value', () => parseJson(json ?? '')),
    );
    return print(options, { id, value }, await send(person, id, { value }));
  }
  const answered = (await unlessLeft(terminal, askForAnswer(terminal, person, open))) ?? false;
  print(options, { id, answered }, ...(answered ? [] : ['Nothing was sent.']));
  if (!answered) process.exitCode = EXIT.failed;
}

export async function dismiss(options: InboxOptions, id: string): Promise<void> {
  print(options, { id }, await send(await personOf(options), id, { dismiss: true }));
}

export async function agents(options: InboxOptions, decision?: string): Promise<void> {
  const page = await authority.authorityOf(await personOf(options), { decision });
  const lines = page.items.flatMap((each) => authorityLines(each, WIDTH));
  printPage(
    options,
    page,
    lines,
    decision === undefined ? 'Nobody holds authority in your name.' : 'You have no Decision with that id.',
    SERVICES_WORD,
  );
  if (!page.items.some(authority.holdsFalseRecord)) return;
  warn('hacp-ledger: the service has listed a record whose signature or chain does not hold');
  process.exitCode = EXIT.failed;
}

export async function actions(options: InboxOptions, decision: string): Promise<void> {
  const { inbox } = await personOf(options);
  const page = await pagesOf((cursor) => inbox.actions(decision, { cursor }));
  const lines = page.items.flatMap((action) => actionLines(action, WIDTH));
  printPage(options, page, lines, 'Nothing has been tried under it.', SERVICES_WORD);
}

export async function revoke(options: InboxOptions & { reason: string }, id: string): Promise<void> {
  const { logged, words } = await authority.revoke(await personOf(options), id, options.reason);
  print(options, logged, words);
}

export async function enrol(options: InboxOptions & { label?: string }, link: string): Promise<void> {
  const { url, invite } = device.readInviteLink(link);
  const { identity, inbox } = await personOf({ ...options, approvals: url });
  const key = publicPartOf(identity);
  const { state } = await inbox.enrol({ invite, key, label: options.label ?? `Terminal on ${hostname()}` });
  if (state === 'ENROLLED') return print(options, { state }, `Enrolled ${key.verificationMethod}, at ${url}`);
  const code = pairingCodeOf(key);
  print(
    options,
    { state, code },
    `You have had a key before, so one of your devices must admit this one. Its code is ${code}`,
  );
}

export async function devices(options: InboxOptions): Promise<void> {
  const person = await personOf(options);
  const all = await person.inbox.devices();
  printLines(options, all, device.deviceLines(person, all, WIDTH));
}

export async function invite(options: InboxOptions): Promise<void> {
  const made = await (await personOf(options)).inbox.inviteDevice();
  printLines(options, made, device.inviteLines(made, process.stdout.isTTY));
}

export async function admit(options: InboxOptions, code: string[]): Promise<void> {
  const { devices: all, words } = await device.admit(await personOf(options), code.join(''));
  print(options, all, words);
}

const USES = {
  proposal: 'use approve, change or reject',
  question: 'use answer or reject',
  review: 'use approve or reject',
};

async function openAs<Type extends keyof typeof USES>(type: Type, person: Person, id: string) {
  const open = await request.openRequest(person, id);
  if (open.type !== type) throw wrongCall(`${id} is a ${open.type}: ${USES[open.type]}`);
  return open as Extract<typeof open, { type: Type }>;
}

function printProposal(
  options: InboxOptions,
  proposal: request.OpenProposal,
  state: string,
  ...after: string[]
): void {
  const { id, type, confirmation, misquoted } = proposal;
  const lines = [
    ...contextLines(proposal, WIDTH),
    ...termLines(proposal, WIDTH),
    ...after.flatMap((text) => sentence(text, WIDTH)),
  ];
  printLines(options, { id, type, state, ...confirmation, misquoted }, lines);
}
