import { clearLine, createInterface, cursorTo, type Interface } from 'node:readline';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { WriteStream } from 'node:tty';
import { sentence } from './layout.js';

/** The person pressed Ctrl-C or Ctrl-D, or the terminal has gone. */
export class Left extends Error {}

/** Lines that arrive this close together are one paste, and so one answer. */
const PASTE_MS = 15;
/** Before a prompt that signs or sends, the keyboard must have been still for this long. */
const STILL_MS = 300;
/** Ctrl-C, Ctrl-D, and the NUL that Linux leaves of a Ctrl-D typed before raw mode began. */
const LEAVING_KEYS = [0x03, 0x04, 0x00];

/** The last column is left free, since some terminals wrap on reaching it. */
export const widthOfScreen = ({ columns }: Pick<WriteStream, 'columns'>): number =>
  Math.max(20, columns || 80) - 1;

/** A dialogue at a terminal. What is typed counts only if its prompt was showing. */
export class Terminal {
  private reading?: Interface;

  private constructor(private readonly output: WriteStream) {}

  /** Gives nothing unless a person can both see the output and type. */
  static open(output: WriteStream): Terminal | undefined {
    return process.stdin.isTTY && output.isTTY ? new Terminal(output) : undefined;
  }

  get width(): number {
    return widthOfScreen(this.output);
  }

  /** How many lines fit above a prompt. */
  get height(): number {
    return Math.max(3, (this.output.rows || 24) - 2);
  }

  /** Prints lines from `layout.ts`, above the prompt if one is showing. */
  write(lines: string[]): void {
    if (this.reading) {
      cursorTo(this.output, 0);
      clearLine(this.output, 0);
    }
    this.output.write(lines.map((line) => `${line}\n`).join(''));
    this.reading?.prompt(true);
  }

  say(...sentences: string[]): void {
    this.write(sentences.flatMap((text) => sentence(text, this.width)));
  }

  /** Prints a screenful at a time, and says whether the person went through all of it. */
  async page(lines: string[]): Promise<boolean> {
    const { height } = this;
    for (let shown = 0; ;) {
      this.write(lines.slice(shown, (shown += height)));
      if (shown >= lines.length) return true;
      if (
        (await this.ask(`${lines.length - shown} more lines. Enter shows them, or type skip: `)).trim() ===
        'skip'
      )
        return false;
    }
  }

  /** Asks until the answer is one of `words`, or the start of only one. An empty line is never an answer. */
  async choose<Word extends string>(question: string, words: Word[]): Promise<Word> {
    const prompt = `${question} (${words.join(', ')}): `;
    for (;;) {
      const typed = (await this.ask(prompt, STILL_MS)).trim().toLowerCase();
      const [word, another] = words.filter((each) => each.startsWith(typed));
      if (typed && word && !another) return word;
      this.say(`Type one of: ${words.join(', ')}.`);
    }
  }

  /** Reads a line, or all the lines of one paste. With `until`, it reads lines up to that one. */
  async ask(prompt: string, stillMs = PASTE_MS, until?: string): Promise<string> {
    await this.discardTypedAhead(stillMs);
    const reading = createInterface({ input: process.stdin, output: this.output, prompt, historySize: 0 });
    this.reading = reading;
    const lines: string[] = [];
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise<string>((resolve, reject) => {
        const leave = () => reject(new Left());
        reading.on('SIGINT', leave).on('close', leave).on('error', leave);
        reading.on('line', (line) => {
          reading.setPrompt('');
          if (line === until) return resolve(lines.join('\n'));
          lines.push(line);
          clearTimeout(timer);
          if (until === undefined)
            timer = setTimeout(() => reading.line || resolve(lines.join('\n')), PASTE_MS);
        });
        reading.prompt();
      });
    } finally {
      clearTimeout(timer);
      this.reading = undefined;
      reading.close();
    }
  }

  /** Raw mode also hands over a line that was begun and not ended, which the terminal would otherwise keep for the prompt. */
  private async discardTypedAhead(stillMs: number): Promise<void> {
    const { stdin } = process;
    const typed = { something: true, leaving: false };
    const discard = (keys: Buffer) => {
      typed.something = true;
      typed.leaving ||= keys.some((key) => LEAVING_KEYS.includes(key));
    };
    stdin.setRawMode(true).on('data', discard).resume();
    while (typed.something && !typed.leaving) {
      typed.something = false;
      await sleep(stillMs);
      // Timers run before input is read, so a process that was held up could miss what is waiting.
      await nextTurn();
    }
    stdin.off('data', discard);
    if (!typed.leaving && !stdin.readableEnded) return;
    stdin.pause();
    if (!stdin.readableEnded) stdin.setRawMode(false);
    throw new Left();
  }
}
