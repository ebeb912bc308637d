import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { atEnd, BIN } from './processes.js';

const forShell = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** Runs the command on a real pseudo-terminal, which util-linux's `script` makes. */
export function inTerminal(args, { columns = 80, rows = 40, typedAhead = '' } = {}) {
  const command = `stty cols ${columns} rows ${rows}; exec ${[process.execPath, BIN, ...args].map(forShell).join(' ')}`;
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('LEDGER_'));
  const child = spawn('script', ['--quiet', '--return', '--flush', '--command', command, '/dev/null'], {
    env: { ...Object.fromEntries(inherited), SHELL: '/bin/sh', TERM: 'xterm' },
  });
  let [raw, seen] = ['', 0];
  child.stdout.setEncoding('utf8').on('data', (text) => (raw += text));
  child.stdin.on('error', () => undefined).write(typedAhead);
  const text = () => stripVTControlCharacters(raw).replaceAll('\r', '');
  const done = once(child, 'close').then(([code]) => ({ code, text: text() }));
  atEnd(() => (child.kill('SIGKILL'), done));

  /** Waits for text that has not been waited for yet, and gives everything up to its end. */
  const sees = (wanted) =>
    new Promise((resolve, reject) => {
      const look = () => {
        const rest = text().slice(seen);
        const found = typeof wanted === 'string' ? wanted : wanted.exec(rest)?.[0];
        if (found === undefined || !rest.includes(found)) return;
        child.stdout.off('data', look);
        resolve(text().slice(seen, (seen = seen + rest.indexOf(found) + found.length)));
      };
      child.stdout.on('data', look);
      done.then((end) => reject(new Error(`exit ${end.code} before "${wanted}":\n${end.text}`)));
      look();
    });
  const press = (keys) => child.stdin.write(keys);

  return {
    done,
    sees,
    press,
    raw: () => raw,
    /** Waits for a prompt, and types a line at it. It gives what was printed up to the prompt. */
    async at(prompt, line) {
      const printed = await sees(prompt);
      press(`${line}\r`);
      return printed;
    },
  };
}
