import { CommanderError, type Command } from 'commander';
import { applyOptionRules } from './option-rules.js';
import { EXIT, reportFailure } from './output.js';

/** Runs the command that the process was called with, and sets its exit code. The program needs `exitOverride`. */
export async function runProgram(program: Command): Promise<void> {
  applyOptionRules(program);

  // A reader such as `head` may close the pipe early. That fails a command only if its work is not done yet.
  let isDone = false;
  process.stdout.on('error', () => process.exit(isDone ? undefined : EXIT.failed));

  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.wrongCall;
    else reportFailure(error, process.argv.includes('--json'));
  }
  isDone = true;
}
