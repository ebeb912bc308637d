import { Refusal } from '#hacp';
import { httpBinding } from './binding.js';
import type { ActionCall, Allowed, OutcomeReport, PerformAction, RunAnswer } from './call.js';
import { readEnvelope, respond, type FetchHandler } from './fetch-handler.js';
import type { Settings } from './options.js';
import { STATUS_HEADER } from './revocation-check.js';

/**
 * Carries out an allowed action. Give back members to send beside the Receipt, or a whole response. Its outcome is
 * `SUCCEEDED` unless it calls `report`, and `UNKNOWN` if it throws.
 */
export type Perform = (
  allowed: Allowed & { request: Request; report: (report: OutcomeReport) => void },
) => object | undefined | Promise<object | undefined>;

type Run = (call: ActionCall, perform: PerformAction<Result>) => Promise<RunAnswer<Result>>;

/** What `perform` gave, as JSON. A response's body is base64. */
interface Result {
  members?: object;
  response?: { status: number; headers: [string, string][]; body: string };
}

/** HACP's HTTP binding over `Receiver.run`. */
export function protect(perform: Perform, run: Run, settings: Settings): FetchHandler {
  const { authenticate, audience, targetOf, idempotent, onError } = settings;
  if (!authenticate) throw new TypeError('Receiver: protect needs the option authenticate');

  return async (request) => {
    const caller = await authenticate(request);
    const authenticatedAgent = typeof caller === 'object' ? caller?.id : caller;
    if (!authenticatedAgent) return failureOf(httpBinding.unauthenticated(), onError);
    const envelope = await readEnvelope(request).catch((error: unknown) => {
      // Anything else is a broken connection, which is the framework's to handle.
      if (error instanceof Refusal) return failureOf(error, onError);
      throw error;
    });
    if (envelope instanceof Response) return envelope;

    // Neither an error nor a streamed response is JSON, so they go round `run`.
    const aside: { thrown?: { error: unknown }; response?: Response } = {};
    const performOnce: PerformAction<Result> = async (allowed) => {
      let reported: OutcomeReport = { outcome: 'SUCCEEDED' };
      try {
        const given = await perform({ ...allowed, request, report: (report) => void (reported = report) });
        if (!(given instanceof Response)) return { ...reported, result: { members: given } };
        if (idempotent) return { ...reported, result: { response: await buffered(given) } };
        aside.response = given;
        return reported;
      } catch (error) {
        aside.thrown = { error };
        return { outcome: 'UNKNOWN' };
      }
    };

    let answer: RunAnswer<Result>;
    try {
      const { pathname, search } = new URL(request.url);
      const target = targetOf?.(request) ?? `${audience}${pathname}${search}`;
      answer = await run(
        { envelope, authenticatedAgent, target, status: request.headers.get(STATUS_HEADER) },
        performOnce,
      );
    } catch (error) {
      return failureOf(error, onError);
    }
    if (aside.thrown) throw aside.thrown.error;
    return aside.response ?? responseOf(answer);
  };
}

function failureOf(error: unknown, onError: Settings['onError']): Response {
  const { status, body, headers } = httpBinding.failureOf(error);
  if (status === 503) onError(error);
  return respond(status, body, headers);
}

function responseOf({ receipt, outcome, result, repeated }: RunAnswer<Result>): Response {
  const marks: Record<string, string> = repeated ? { 'hacp-repeated': 'true' } : {};
  if (result?.response) {
    const { status, headers, body } = result.response;
    return new Response(body === '' ? null : Buffer.from(body, 'base64'), {
      status,
      headers: [...headers, ...Object.entries(marks)],
    });
  }
  if (outcome === undefined || outcome === 'SUCCEEDED')
    return respond(httpBinding.statuses[receipt.verdict], { ...result?.members, receipt }, marks);
  // The agent's kit reads `outcome` only beside `repeated`, and would otherwise take the ALLOW for a success.
  const ending = { outcome, repeated, receipt };
  if (result?.members) return respond(200, { ...result.members, ...ending }, marks);
  // With nothing of the application's to explain it, a 200 would be read as success.
  const error =
    outcome === 'FAILED'
      ? { code: 'ACTION_FAILED', message: 'the action was allowed, and had no effect' }
      : {
          code: 'OUTCOME_UNKNOWN',
          message: 'the action was allowed, and may or may not have been carried out',
        };
  return respond(500, { error, ...ending }, marks);
}

const buffered = async (response: Response): Promise<Result['response']> => ({
  status: response.status,
  headers: [...response.headers],
  body: Buffer.from(await response.arrayBuffer()).toString('base64'),
});
