import { print, warn, wrongCall } from '../output.js';
import type { InboxOptions } from './person.js';
import { Left, Terminal, widthOfScreen } from './terminal.js';

// How a subcommand prints its result, and where it holds a dialogue.

export const WIDTH = widthOfScreen(process.stdout);

export function printPage(
  options: InboxOptions,
  page: { next: string | null },
  lines: string[],
  ifEmpty: string,
  ...after: string[]
): void {
  printLines(options, page, lines.length > 0 ? lines.concat(after) : [ifEmpty]);
  if (page.next !== null) warn('hacp-ledger: warning: only the newest are listed');
}

/** There may be more lines than a call can take as arguments. */
export function printLines(options: InboxOptions, value: unknown, lines: string[]): void {
  if (options.json) print(options, value);
  else for (const line of lines) print(options, value, line);
}

/** With --json the dialogue goes to standard error, so that standard output holds only the result. */
export function terminalFor({ json }: InboxOptions, otherwise: string): Terminal {
  const terminal = Terminal.open(json ? process.stderr : process.stdout);
  if (!terminal) throw wrongCall(`there is no terminal to ask at, so ${otherwise}`);
  return terminal;
}

export const unlessLeft = <T>(terminal: Terminal, dialogue: Promise<T>): Promise<T | undefined> =>
  dialogue.catch((error: unknown) => {
    if (!(error instanceof Left)) throw error;
    terminal.say('');
    return undefined;
  });
