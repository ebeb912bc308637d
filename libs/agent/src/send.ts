import { z } from 'zod';
import type { RequestedReview } from '#approvals';
import { isUnderAudience } from '#audit';
import { whyUnreachable, type LedgerClient } from '#client';
import { request } from '#fetch';
import {
  cut,
  HACP_VERSION,
  isObject,
  OutcomeResult,
  parseJson,
  quote,
  Refusal,
  type ActionEnvelope,
  type Mandate,
  type Receipt,
  type Verdict,
} from '#hacp';
import { checkReceipt } from './receipt.js';

// The agent's end of HACP's HTTP binding.

export interface ActOptions {
  /** The receiver's own authentication, such as an API key. A function is called for each sending, so its answer is fresh after a review. */
  headers?: Record<string, string> | (() => Record<string, string> | Promise<Record<string, string>>);
  /** Where to send it, if not to the action's target. */
  url?: string;
  /** POST unless given. */
  method?: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Which of the Mandate's audiences this is for. It is needed only if that audience is not the start of the target. */
  audience?: string;
  /** 30 s unless given. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** A receiver's answer, with its Receipt checked. The action was carried out only with `ALLOW`, and an `outcome` that is not `FAILED`. */
export interface ActionResult {
  verdict: Verdict;
  receipt: Receipt;
  envelope: ActionEnvelope;
  /** The other members of the answer. Nobody has signed them. */
  result: Record<string, unknown>;
  /** From a gateway: what the API behind it answered, which is `result.result`. */
  output?: unknown;
  /** From a gateway. `FAILED` says that the allowed action surely had no effect. */
  outcome?: 'SUCCEEDED' | 'FAILED';
  /** From a gateway: whether this is its stored answer to an earlier sending. */
  repeated?: boolean;
  /** How the request ended, if a REVIEW was put to the person. */
  review?: RequestedReview;
}

/**
 * An envelope was sent, and no Receipt says what came of it. The action may have been carried out, so a new envelope
 * for it could carry it out twice.
 *
 * @example
 * if (error instanceof OutcomeUnknown) await agent.resend(mandate, error.envelope, { headers });
 */
export class OutcomeUnknown extends Refusal {
  override readonly name = 'OutcomeUnknown';

  constructor(
    readonly envelope: ActionEnvelope,
    why: string,
    /** What the receiver answered, if anything. It is unchecked. */
    readonly answer?: Answer,
    options?: ErrorOptions,
  ) {
    super(
      'OUTCOME_UNKNOWN',
      `the action ${envelope.id} may or may not have been carried out: ${why}`,
      options,
    );
  }
}

interface Answer {
  status: number;
  body: unknown;
}

const ANSWER_BYTES = 4 * 1024 * 1024;
/** These arise before a connection is made, so nothing was sent. */
const NEVER_SENT = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];
const Failure = z.object({ error: z.object({ code: z.string(), message: z.string() }) });
/** A released receiver may use any one of these names in a sense of its own, so they are read only together. */
const GatewayAnswer = z.object({
  outcome: OutcomeResult,
  repeated: z.boolean(),
  result: z.unknown().optional(),
});
/** The binding's and the gateway's errors, which a receiver gives before it acts. */
const NOT_CARRIED_OUT = [
  'AGENT_AUTHENTICATION_FAILED',
  'MALFORMED_ENVELOPE',
  'PATH_NOT_ALLOWED',
  'ROUTE_NOT_LISTED',
  'VERIFICATION_UNAVAILABLE',
  'VERSION_NOT_SUPPORTED',
];

/** Sends an envelope once, follows no redirect, and checks the Receipt. */
export async function send(
  ledger: LedgerClient,
  mandate: Mandate,
  envelope: ActionEnvelope,
  options: ActOptions,
): Promise<ActionResult> {
  const { target } = envelope.action;
  const { url: address = target, method = 'POST', timeoutMs = 30_000 } = options;
  const audience = audienceOf(mandate, target, options.audience);
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new Refusal('BAD_URL', `${quote(address)} is not an http(s) URL without a login`);
  const headers = new Headers(
    typeof options.headers === 'function' ? await options.headers() : options.headers,
  );
  headers.set('content-type', 'application/hacp+json');
  headers.set('hacp-version', HACP_VERSION);
  const inTime = () =>
    AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(options.signal ? [options.signal] : [])]);
  options.signal?.throwIfAborted();

  const init = { method, headers: [...headers], body: JSON.stringify(envelope), signal: inTime() };
  const answer = await exchange(url, init).catch((cause: Error & { cause?: { code?: string } }) => {
    const why = whyUnreachable(url, cause);
    throw NEVER_SENT.includes(cause.cause?.code ?? '')
      ? new Refusal('RECEIVER_UNREACHABLE', why, { cause })
      : new OutcomeUnknown(envelope, why, undefined, { cause });
  });
  const { error } = Failure.safeParse(answer.body).data ?? {};
  const { receipt: claimed, ...result } = isObject(answer.body) ? answer.body : {};
  if (claimed === undefined) {
    if (error && answer.status >= 400 && NOT_CARRIED_OUT.includes(error.code))
      throw new Refusal(error.code, `${url.origin} did not carry the action out: ${cut(error.message)}`);
    if (error?.code === 'ACTION_IN_PROGRESS')
      throw new OutcomeUnknown(envelope, 'the receiver is still running it, so resend it later', answer);
    throw new OutcomeUnknown(envelope, `the answer, HTTP ${answer.status}, has no Receipt`, answer);
  }

  const discover = async () =>
    (await exchange(new URL('/.well-known/hacp.json', url), { signal: inTime() })).body;
  const receipt = await checkReceipt(claimed, { envelope, audience, ledger, discover }).catch(
    (cause: Error) => {
      throw new OutcomeUnknown(envelope, `its Receipt is not confirmed: ${cause.message}`, answer, { cause });
    },
  );
  if (receipt.reasonCodes.includes('REPLAY_DETECTED'))
    throw new OutcomeUnknown(envelope, 'the receiver has had this envelope before', answer);
  const checked = { verdict: receipt.verdict, receipt, envelope, result };
  const { data: ran } = GatewayAnswer.safeParse(result);
  if (!ran || receipt.verdict !== 'ALLOW') return checked;
  if (ran.outcome === 'UNKNOWN')
    throw new OutcomeUnknown(
      envelope,
      'the receiver allowed it, and does not know whether it had an effect',
      answer,
    );
  return { ...checked, outcome: ran.outcome, repeated: ran.repeated, output: ran.result };
}

/** An envelope, and the credentials that go with it, are sent only to a receiver that the Mandate names. */
function audienceOf({ audience }: Mandate, target: string, chosen?: string): string {
  const found = audience.find((each) =>
    chosen === undefined ? isUnderAudience(target, each) : each === chosen,
  );
  if (found !== undefined) return found;
  throw new Refusal(
    'TARGET_OUTSIDE_AUDIENCE',
    `the Mandate is not for ${quote(chosen ?? target)}, only for ${cut(audience.join(', '))}`,
  );
}

async function exchange(url: URL, init: RequestInit): Promise<Answer> {
  const { status, body } = await request(url, { ...init, redirect: 'manual' });
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body ?? []) {
    if ((length += chunk.length) > ANSWER_BYTES) throw new Error(`its answer is over ${ANSWER_BYTES} bytes`);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  try {
    return { status, body: parseJson(bytes) };
  } catch {
    return { status, body: bytes.toString() };
  }
}
