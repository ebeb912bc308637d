import { cut } from '#hacp';
import { confirmationInWords, COUNT_STARTS_AGAIN, gapsIn, type TermLine } from '#inbox';
import { quoted, rows, sentence, type Row } from './layout.js';
import { objectionTo, type OpenProposal } from './request.js';

/** What the agent says. It comes before the terms, so that no amount of it can push them off the screen. */
export const contextLines = (
  { confirmation: { communication, rationale } }: OpenProposal,
  width: number,
): string[] => [
  ...(communication.trim()
    ? [...sentence('The agent reports that you said:', width), ...quoted(communication, width)]
    : sentence('The agent reports no words of yours.', width)),
  ...sentence("The agent's reason, which nobody has checked:", width),
  ...quoted(rationale, width),
  '',
];

/** Every value that would be signed, and where it comes from. */
export function termLines(proposal: OpenProposal, width: number): string[] {
  const { confirmation, misquoted, changedHere, superseded } = proposal;
  const fieldSources = confirmation.fieldSources.map((source) =>
    misquoted.some((path) => `${source.path}/`.startsWith(`${path}/`))
      ? { path: source.path, basis: 'INFERRED' as const, method: 'agent' as const }
      : source,
  );
  const lines = confirmationInWords({ ...confirmation, fieldSources });
  // The description is the agent's and may be long, so the enforced values are kept nearest to the prompt.
  const isDescription = ({ path }: TermLine) => path === '/intent/statement';
  const ordered = [...lines.filter(isDescription), ...lines.filter((line) => !isDescription(line))];
  const objection = objectionTo(proposal);
  return [
    ...sentence('You are asked to sign:', width),
    ...rows(
      ordered.flatMap((line) => rowsOf(line, changedHere)),
      width,
    ),
    ...(superseded.length > 0
      ? [
          ...sentence('What was used before, as the service reports it:', width),
          ...rows(
            superseded.flatMap((line) => rowsOf(line, [])),
            width,
          ),
          ...sentence(COUNT_STARTS_AGAIN, width),
        ]
      : []),
    ...gapsIn(confirmation.terms).flatMap((gap) => sentence(`CAUTION: ${gap}`, width)),
    ...(objection ? sentence(`WARNING: ${objection.message}.`, width) : []),
    ...sentence(`Terms ${confirmation.termsDigest}`, width),
  ];
}

function rowsOf({ path, label, text, origin, quote, caution }: TermLine, changedHere: string[]): Row[] {
  const marks = {
    said: 'said',
    guessed: 'GUESSED',
    changed: changedHere.includes(path) ? 'you set' : 'CHANGED',
  };
  return [
    { mark: origin && marks[origin], label, text },
    ...(quote ? [{ label: '  from the words', text: `"${cut(quote, 80)}"` }] : []),
    ...(caution ? [{ label: '  note', text: caution }] : []),
  ];
}
