import type { Command, Option } from 'commander';
import { collect } from './connect.js';
import { wrongCall } from './output.js';

/** Gives all commands the same handling of repeated options and of dates. Call it once all commands are registered. */
export function applyOptionRules(command: Command): void {
  for (const option of command.options) {
    if (!option.required || option.parseArg === collect) continue;
    refuseSecondValue(command, option);
    if (option.flags.endsWith('<time>')) option.argParser(timeOf);
  }
  command.commands.forEach(applyOptionRules);
}

/** Refuses a second value, which commander would silently use in place of the first. */
function refuseSecondValue(command: Command, option: Option): void {
  let first: string | undefined;
  command.on(`option:${option.name()}`, (value: string) => {
    if ((first ??= value) !== value) throw wrongCall(`${option.long} takes one value, and was given two`);
  });
}

/** A date alone means its midnight, UTC. */
const timeOf = (text: string): string => (/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00:00Z` : text);
