import { z } from 'zod';
import { isValueValid } from './answer.js';
import { isRejection, messageOf, type LogEntry, type Message } from './log-entry.js';
import { isWellFormed } from './parse-shape.js';
import { SHAPE_TYPES } from './shape.js';

export const Outcome = z.enum([
  'PENDING',
  'ACCEPTED',
  'REJECTED',
  'INVALID',
  'USER_INITIATED',
  'UNRENDERABLE',
  'EXPIRED',
  'CANCELLED',
  'ERROR',
]);
export type Outcome = z.infer<typeof Outcome>;

export const Flag = z.enum([
  'MALFORMED_MESSAGE',
  'MALFORMED_SHAPE',
  'INVALID_VALUE',
  'REJECTION_WITHOUT_TEXT',
  'SECOND_QUESTION',
  'SECOND_RESOLUTION',
  'ANSWER_WITHOUT_QUESTION',
]);
export type Flag = z.infer<typeof Flag>;

/** One question and what became of it: reason, act, outcome and correction. */
export const Interaction = z.object({
  refId: z.string().nullable(),
  startedAt: z.string(),
  resolvedAt: z.string().optional(),
  reason: z.unknown().optional().describe("The agent's rationale"),
  act: z
    .object({
      direction: z.enum(['REQUEST', 'OFFER']),
      mode: z.unknown().optional(),
      shape: z.unknown().optional(),
    })
    .optional(),
  shapeType: z.enum(SHAPE_TYPES).optional(),
  outcome: Outcome,
  value: z.unknown().optional().describe('What the person accepted'),
  correction: z.string().optional().describe("The person's own words"),
  flags: z.array(Flag).describe('How the entries break the protocol'),
});
export type Interaction = z.infer<typeof Interaction>;

/**
 * Joins the entries about one refId, in whatever order they came. The earliest question and the earliest
 * resolution count. Gives nothing for the refId that free text carries when it is the answer to other questions.
 */
export function interactionOf(refId: string | null, entries: readonly LogEntry[]): Interaction | undefined {
  const timed = inTimeOrder(entries);
  const questions = timed.flatMap(({ at, message }) =>
    message.role === 'question' ? [{ at, ...message }] : [],
  );
  const resolutions = timed.filter(({ message }) => message.role !== 'question');
  const [[question], [resolution, ...later]] = [questions, resolutions];
  const answer = resolution?.message;
  const startedAt = (question ?? resolution)?.at;
  if (!startedAt || answer?.role === 'other') return undefined;
  if (
    !question &&
    later.length === 0 &&
    answer?.role === 'text' &&
    answer.resolves.length > 0 &&
    !answer.resolves.includes(refId ?? '')
  )
    return undefined;

  const shape = isWellFormed(question?.shape) ? question.shape : undefined;
  const isChat = resolution?.message.role === 'text' && !isRejection(resolution.entry, entries);
  const broken: Record<Flag, boolean> = {
    MALFORMED_MESSAGE: answer?.role === 'malformed',
    MALFORMED_SHAPE: question !== undefined && !shape,
    INVALID_VALUE: answer?.role === 'acceptance' && shape !== undefined && !isValueValid(shape, answer.value),
    REJECTION_WITHOUT_TEXT: answer?.role === 'text' && typeof answer.text !== 'string',
    SECOND_QUESTION: questions.length > 1,
    // A client may confirm the agent's cancellation with an error of its own.
    SECOND_RESOLUTION: later.some(({ message }) => !(isCancellation(message) && isCancellation(answer))),
    ANSWER_WITHOUT_QUESTION: !question && !isChat && refId !== null,
  };
  return {
    refId,
    startedAt,
    resolvedAt: resolution?.at,
    reason: question?.rationale,
    act: question && { direction: question.direction, mode: question.mode, shape: question.shape },
    shapeType: shape?.type,
    outcome: broken.INVALID_VALUE ? 'INVALID' : isChat ? 'USER_INITIATED' : outcomeOf(answer),
    value: answer?.role === 'acceptance' ? answer.value : undefined,
    correction: answer?.role === 'text' && typeof answer.text === 'string' ? answer.text : undefined,
    flags: Flag.options.filter((flag) => broken[flag]),
  };
}

/**
 * The few entries that determine the result of `interactionOf`, even after more entries are added. Keeping only
 * them bounds the memory that one refId can take.
 */
export function decisiveEntries(entries: readonly LogEntry[]): LogEntry[] {
  const kept = { question: 0, cancellation: 0, resolution: 0 };
  return inTimeOrder(entries)
    .filter(({ message }) => {
      const sort =
        message.role === 'question' ? 'question' : isCancellation(message) ? 'cancellation' : 'resolution';
      return kept[sort]++ < 2;
    })
    .map(({ entry }) => entry);
}

export const AcceptanceRates = z.partialRecord(
  z.enum(SHAPE_TYPES),
  z.object({ accepted: z.int(), rejected: z.int(), rate: z.number() }),
);
export type AcceptanceRates = z.infer<typeof AcceptanceRates>;

/** Adds an interaction to the rates. Only the person's own answers count, so an expiry or a cancellation is not a rejection. */
export function addToRates(rates: AcceptanceRates, { shapeType, outcome }: Interaction): void {
  if (!shapeType || (outcome !== 'ACCEPTED' && outcome !== 'REJECTED')) return;
  const tally = (rates[shapeType] ??= { accepted: 0, rejected: 0, rate: 0 });
  tally[outcome === 'ACCEPTED' ? 'accepted' : 'rejected']++;
  tally.rate = tally.accepted / (tally.accepted + tally.rejected);
}

const inTimeOrder = (entries: readonly LogEntry[]) =>
  entries
    .map((entry) => ({ entry, at: entry.timestamp, message: messageOf(entry) }))
    .sort((a, b) => compareTimes(a.at, b.at));

function outcomeOf(answer?: Message): Outcome {
  if (!answer) return 'PENDING';
  if (answer.role === 'system') return answer.outcome;
  return answer.role === 'acceptance' ? 'ACCEPTED' : answer.role === 'text' ? 'REJECTED' : 'INVALID';
}

const isCancellation = (message?: Message): boolean =>
  message?.role === 'system' && message.outcome === 'CANCELLED';

/** Python writes microseconds, which `Date` drops. */
function compareTimes(a: string, b: string): number {
  const rest = (time: string) => Number(`0.${/\.\d{3}(\d+)/.exec(time)?.[1] ?? 0}`);
  return Date.parse(a) - Date.parse(b) || rest(a) - rest(b);
}
