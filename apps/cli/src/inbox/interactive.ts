import { setTimeout as sleep } from 'node:timers/promises';
import { APPROVAL_LIMITS, type InboxPage, type InboxSummary } from '#approvals';
import { isOutage, Refusal } from '#hacp';
import { browseAuthority } from './authority-dialog.js';
import { admit, deviceLines, inviteLines } from './devices.js';
import { brief, listed } from './layout.js';
import { Numbering } from './numbering.js';
import type { Person } from './person.js';
import { decide } from './proposal-dialog.js';
import { answer } from './question-dialog.js';
import { openRequest } from './request.js';
import { decideReview } from './review-dialog.js';
import type { Terminal } from './terminal.js';

const HELP = "Type a request's number, or: list, more, agents, devices, invite, admit CODE, quit.";
const PAGE = { limit: 20 };
const POLL_PAUSE_MS = 1000;

export const summaryInWords = ({ type, agent, title }: InboxSummary): string =>
  `${type} from ${brief(agent)}: "${brief(title)}"`;

/** The inbox as a dialogue. It runs until the person quits, or leaves with Ctrl-C or Ctrl-D. */
export class InteractiveInbox {
  private readonly numbers = new Numbering();
  private version?: string;
  private cursor?: string;

  constructor(
    private readonly terminal: Terminal,
    private readonly person: Person,
  ) {}

  async run(): Promise<void> {
    this.terminal.say(`The inbox of ${brief(this.person.identity.controller, 200)}`);
    await this.list();
    this.terminal.say(HELP);
    for (
      let typed = await this.prompt();
      !['quit', 'q', 'exit'].includes(typed);
      typed = await this.prompt()
    ) {
      await this.obey(typed).catch((error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
        this.terminal.say(`Failed: ${brief(error.message, 400)} (${brief(error.code)})`);
      });
    }
  }

  private async obey(typed: string): Promise<void> {
    const { terminal, person } = this;
    const id = this.numbers.idOf(typed);
    if (id !== undefined) {
      const request = await openRequest(person, id);
      if (request.type === 'proposal') await decide(terminal, person, request);
      else if (request.type === 'review') await decideReview(terminal, person, request);
      else await answer(terminal, person, request);
      terminal.say('');
      return this.list();
    }
    if (typed === 'list' || typed === '') return this.list();
    if (typed === 'more')
      return this.cursor === undefined ? terminal.say('There are no more.') : this.list(this.cursor);
    if (typed === 'agents') return browseAuthority(terminal, person);
    if (typed === 'devices')
      return terminal.write(deviceLines(person, await person.inbox.devices(), terminal.width));
    if (typed === 'invite') return terminal.write(inviteLines(await person.inbox.inviteDevice(), true));
    if (typed.startsWith('admit '))
      return terminal.say((await admit(person, typed.slice('admit '.length))).words);
    terminal.say(HELP);
  }

  private async list(cursor?: string): Promise<void> {
    const { items, next, version } = await this.person.inbox.list({ ...PAGE, cursor });
    this.cursor = next ?? undefined;
    if (cursor === undefined) this.version = version;
    this.terminal.write(this.linesOf(items));
    if (items.length === 0) this.terminal.say('Nothing waits for you. New requests appear here.');
    if (next !== null) this.terminal.say('Type more for older ones.');
  }

  /** Arrivals are announced only at this prompt, so none can come between a request and its answer. */
  private async prompt(): Promise<string> {
    const answered = new AbortController();
    void this.watch(answered.signal);
    try {
      return (await this.terminal.ask('inbox> ')).trim();
    } finally {
      answered.abort();
    }
  }

  private async watch(signal: AbortSignal): Promise<void> {
    let isInTouch = true;
    while (!signal.aborted) {
      try {
        const query = { ...PAGE, since: this.version, wait: APPROVAL_LIMITS.waitSeconds, signal };
        const page = await this.person.inbox.list(query);
        if (signal.aborted) return;
        if (!isInTouch) this.terminal.say('The service answers again.');
        isInTouch = true;
        this.announce(page);
      } catch (error) {
        if (signal.aborted) return;
        if (isInTouch)
          this.terminal.say(`New requests are not being shown: ${brief((error as Error).message, 400)}`);
        isInTouch = false;
        if (!isOutage(error)) return;
      }
      await sleep(POLL_PAUSE_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  private announce({ items, version }: InboxPage): void {
    this.version = version;
    const arrived = items.filter(({ id }) => !this.numbers.has(id));
    if (arrived.length > 0) this.terminal.write(['New:', ...this.linesOf(arrived)]);
  }

  private linesOf(items: InboxSummary[]): string[] {
    return items
      .toReversed()
      .flatMap((item) =>
        listed(`${this.numbers.of(item.id)}.`.padStart(4), summaryInWords(item), this.terminal.width),
      );
  }
}
