import { actionLines, authorityLines, SERVICES_WORD } from './authority-view.js';
import { authorityOf, revoke } from './authority.js';
import { brief } from './layout.js';
import { Numbering } from './numbering.js';
import { pagesOf, type Person } from './person.js';
import type { Terminal } from './terminal.js';

/** Shows who holds authority in the person's name, and what they did with it, and revokes. */
export async function browseAuthority(terminal: Terminal, person: Person): Promise<void> {
  const numbers = new Numbering();
  const decisionOf = new Map<string, string>();
  let cursor: string | undefined;

  async function showMore(): Promise<void> {
    const { items, next } = await authorityOf(person, { cursor, wanted: 1 });
    cursor = next ?? undefined;
    for (const { decision, mandates } of items)
      for (const { id } of [decision, ...mandates.map(({ mandate }) => mandate)])
        decisionOf.set(id, decision.id);
    await terminal.page(
      items.flatMap((each) => authorityLines(each, terminal.width, (id) => numbers.of(id))),
    );
    terminal.say(decisionOf.size > 0 ? SERVICES_WORD : 'Nobody holds authority in your name.');
  }

  await showMore();
  while (decisionOf.size > 0) {
    const typed = await terminal.ask(`actions N, revoke N, ${cursor === undefined ? '' : 'more, '}or back: `);
    const [command, number = ''] = typed.trim().split(/\s+/);
    const id = numbers.idOf(number);
    if (command === 'back') return;
    if (command === 'more' && cursor !== undefined) await showMore();
    else if (command === 'actions' && id !== undefined)
      await showActions(terminal, person, decisionOf.get(id) ?? id);
    else if (command === 'revoke' && id !== undefined) await askAndRevoke(terminal, person, id);
    else terminal.say('N is the number beside a Decision or a Mandate.');
  }
}

async function showActions(terminal: Terminal, { inbox }: Person, decision: string): Promise<void> {
  terminal.say(`Tried under ${brief(decision)}, newest first:`);
  let cursor: string | undefined;
  do {
    const { items, next } = await pagesOf((at) => inbox.actions(decision, { cursor: at }), {
      cursor,
      wanted: 1,
    });
    if (items.length === 0) terminal.say(cursor === undefined ? 'Nothing.' : 'Nothing more.');
    await terminal.page(items.flatMap((action) => actionLines(action, terminal.width)));
    cursor = next ?? undefined;
  } while (cursor !== undefined && (await terminal.choose('Show older ones?', ['yes', 'no'])) === 'yes');
}

async function askAndRevoke(terminal: Terminal, person: Person, id: string): Promise<void> {
  terminal.say(`This ends ${brief(id)} and everything under it. There is no undo. An empty line goes back.`);
  const reason = (await terminal.ask('Reason: ')).trim();
  if (reason !== '') terminal.say((await revoke(person, id, reason)).words);
}
