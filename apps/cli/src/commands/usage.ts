import type { Command } from 'commander';
import { usageInWords } from '#limit-words';
import type { Usage } from '#rules';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { print, table } from '../output.js';

export function usage(program: Command): void {
  clientCommand(program, 'usage')
    .summary('show how much of a total is used')
    .description(
      'Show what is reserved under a Decision or Mandate, and what is left of its totals. ' +
        "It is the ledger's own count, with no proof: verify recomputes it from a bundle.",
    )
    .argument('<id>', 'a Decision or Mandate')
    .action(async (id: string, options: ConnectOptions) => {
      const answer = await (await connect(options)).usage(id);
      print(options, answer, ...linesOf(answer));
    });
}

function linesOf(answer: Usage): string[] {
  const names = Object.keys(answer.limits);
  if (names.length === 0) return [`It has no total. Actions reserved under it: ${answer.used.uses}.`];
  const lines = usageInWords(answer);
  const unreadable = names.filter((name) => !lines.some((line) => line.name === name));
  return [
    ...table(lines.map(({ label, text }) => [label, text])),
    ...unreadable.map((name) => `Its ${name} cannot be read, so every action under it is denied.`),
  ];
}
