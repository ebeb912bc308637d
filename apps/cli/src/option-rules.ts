import type { Command, Option } from 'commander';
import { Time } from '#hacp';
import { wrongCall } from './output.js';

/** For an option that may be given more than once. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Gives all commands the same handling of repeated options and of dates. Call it once all commands are registered. */
export function applyOptionRules(command: Command): void {
  for (const option of command.options) {
    if (!option.required || option.parseArg === collect) continue;
    refuseSecondValue(command, option);
    if (option.flags.endsWith('<time>')) option.argParser((text) => timeOf(text, option));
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
function timeOf(text: string, { long }: Option): string {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00:00Z` : text;
  if (Time.safeParse(time).success) return time;
  throw wrongCall(
    `${long}: expected a date that exists, such as 2026-07-01, or an RFC 3339 time with a zone, such as 2026-09-12T18:42:00Z`,
  );
}
