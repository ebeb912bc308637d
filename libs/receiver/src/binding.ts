import { HACP_VERSION, isObject, parseJson, Refusal, type AnyErrorCode } from '#hacp';
import { LIMITS } from '#rules';

// The rules of HACP's HTTP binding, apart from any one server's request and response.

const MEDIA_TYPE = 'application/hacp+json';

const malformed = (why: string): Refusal => new Refusal('MALFORMED_ENVELOPE', why);

/** A request that gets no Receipt. */
export interface BindingFailure {
  status: number;
  body: { error: { code: AnyErrorCode; message: string } };
  headers: Record<string, string>;
}

const FAILURE_STATUSES: Partial<Record<AnyErrorCode, number>> = {
  AGENT_AUTHENTICATION_FAILED: 422,
  MALFORMED_ENVELOPE: 422,
  VERSION_NOT_SUPPORTED: 400,
  ACTION_IN_PROGRESS: 409,
};

/**
 * HACP's HTTP binding, for a server that calls `Receiver.run` itself.
 *
 * @example
 * httpBinding.checkHeaders(headers['content-type'], headers['hacp-version']);
 * const { receipt } = await receiver.run({ envelope: httpBinding.envelopeIn(body), authenticatedAgent, target }, perform);
 * response.writeHead(httpBinding.statuses[receipt.verdict], httpBinding.headers);
 */
export const httpBinding = {
  /** On every answer. */
  headers: { 'content-type': MEDIA_TYPE, 'hacp-version': HACP_VERSION, 'cache-control': 'no-store' },
  statuses: { ALLOW: 200, REVIEW: 202, DENY: 403 },
  maxBodyBytes: LIMITS.recordBytes,

  unauthenticated: (): Refusal =>
    new Refusal('AGENT_AUTHENTICATION_FAILED', 'the caller is not authenticated'),

  tooLarge: (): Refusal => malformed(`the body is over ${LIMITS.recordBytes} bytes`),

  checkHeaders(contentType: string | null | undefined, version: unknown): void {
    if (contentType?.split(';')[0]?.trim().toLowerCase() !== MEDIA_TYPE)
      throw malformed(`Content-Type must be ${MEDIA_TYPE}`);
    if (version !== HACP_VERSION)
      throw new Refusal('VERSION_NOT_SUPPORTED', `HACP-Version must be ${HACP_VERSION}`);
  },

  envelopeIn(body: Uint8Array): Record<string, unknown> {
    let value: unknown;
    try {
      value = parseJson(body);
    } catch (error) {
      throw error instanceof Refusal ? malformed(error.message) : error;
    }
    if (isObject(value) && typeof value.mandateRef === 'string') return value;
    throw malformed('the body is not an envelope with a mandateRef');
  },

  /** The answer for what these functions or `Receiver.run` threw. A 503 is the receiver's own failure: log its error. */
  failureOf(error: unknown): BindingFailure {
    const status = error instanceof Refusal ? FAILURE_STATUSES[error.code] : undefined;
    const { code, message } = status
      ? (error as Refusal)
      : {
          code: 'VERIFICATION_UNAVAILABLE',
          message: 'the action could not be verified, and was not carried out',
        };
    const mayPass = status === undefined || code === 'ACTION_IN_PROGRESS';
    return {
      status: status ?? 503,
      body: { error: { code, message } },
      headers: mayPass ? { 'retry-after': '1' } : {},
    };
  },
};
