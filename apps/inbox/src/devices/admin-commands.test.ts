import { execFileSync } from 'node:child_process';
import { admitCommand, compromiseCommand } from './admin-commands.js';

const argumentsOf = (command) =>
  execFileSync('bash', ['-c', `hacp-ledger() { printf '%s\\0' "$@"; }; ${command}`], { encoding: 'utf8' })
    .split('\0')
    .slice(0, -1);

test('a shell passes every id on as it is, and the command has nothing invisible', () => {
  const [lost, ...spared] = ['did:web:a#1', "o'x; echo $(echo y) `echo z` *", 'a\nb\u202e\\é', '~', '#x'];
  const command = compromiseCommand(lost, spared);
  expect(command).not.toMatch(/\p{C}/u);
  expect(argumentsOf(command)).toEqual([
    'keys',
    'compromise',
    lost,
    '--reason',
    'lost device',
    ...spared.flatMap((id) => ['--spare', id]),
  ]);
});

test('an id that starts with a dash cannot become an option', () =>
  expect(argumentsOf(admitCommand('--url=x', 'AB'))).toEqual(['approvals', 'admit', '--', '--url=x', 'AB']));
