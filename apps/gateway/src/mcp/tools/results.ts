import type { CallToolResult, Result } from '@modelcontextprotocol/sdk/types.js';
import { Refusal, withoutUndefined, type AnyErrorCode, type Receipt } from '#hacp';
import type { RunAnswer } from '#receiver';

// What a caller is told. Whatever is not a success is an `isError` result with text and no structured content, since
// clients show that to the model, and check structured content against the tool's output schema.

export const ENVELOPE_KEY = 'hacp/envelope';

/** A call that was not run, with more to give than a reason. */
export class NotRun extends Refusal {
  constructor(
    code: AnyErrorCode,
    message: string,
    /** `url` is where the person answers. */
    readonly more: { url?: string; receipt?: Receipt },
  ) {
    super(code, message);
  }
}

export const textResult = (text: string, isError: boolean): CallToolResult => ({
  content: [{ type: 'text', text }],
  ...(isError && { isError }),
});

export function refusalResult(
  code: AnyErrorCode,
  why: string,
  { url, receipt }: NotRun['more'] = {},
): CallToolResult {
  const opening = code === 'ACTION_IN_PROGRESS' ? 'Still running' : 'Not run';
  return {
    ...textResult(`${opening} (${code}): ${why}`, true),
    _meta: withoutUndefined({ 'hacp/refusal': { code, url }, 'hacp/receipt': receipt }),
  };
}

export const reasonsOf = ({ reasonCodes }: Pick<Receipt, 'reasonCodes'>): string => reasonCodes.join(', ');

export const denial = (receipt: Receipt, advice = 'Sending it again will not help.'): NotRun =>
  new NotRun('ACTION_DENIED', `the call was denied: ${reasonsOf(receipt)}. ${advice}`, { receipt });

/** Only the gateway may speak under `hacp/`, or a server could pass off a Receipt of its own. */
export function withoutHacpMeta<T extends Result>(result: T): T {
  if (!result._meta) return result;
  const kept = Object.entries(result._meta).filter(([key]) => !key.startsWith('hacp/'));
  return { ...result, _meta: Object.fromEntries(kept) };
}

export const unknownOutcome = (actionDigest: string): string =>
  'It is not known whether this call had an effect. The same call will not be run again until the operator of the gateway ' +
  `settles ${actionDigest}. Do not work around that with other arguments: tell the person.`;

/** The result of an allowed call. `repeatAdvice` follows the note that it is a repeat. */
export function allowedResult(
  { receipt, outcome, result, repeated }: RunAnswer<CallToolResult>,
  repeatAdvice = '',
): CallToolResult {
  const notes = [
    repeated &&
      `This repeats an earlier call. It was not run again, and this is the earlier result.${repeatAdvice}`,
    outcome === 'UNKNOWN' && unknownOutcome(receipt.actionDigest),
    outcome === 'FAILED' && 'The call failed, and had no effect.',
    outcome === 'SUCCEEDED' &&
      (!result || result.isError) &&
      'The call succeeded, but its result is not available. Do not repeat it.',
  ].filter((note) => typeof note === 'string');
  return {
    ...result,
    content: [...(result?.content ?? []), ...notes.map((text) => ({ type: 'text' as const, text }))],
    // A client would refuse a success that lacks the structured content which the tool's schema promises.
    ...((outcome !== 'SUCCEEDED' || !result) && { isError: true }),
    _meta: { ...result?._meta, 'hacp/receipt': receipt, 'hacp/outcome': outcome, 'hacp/repeated': repeated },
  };
}
