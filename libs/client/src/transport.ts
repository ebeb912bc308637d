import { request } from '#fetch';
import { parseJson, Refusal, type AnyErrorCode } from '#hacp';
import { Problem } from './api.js';
import { whyUnreachable } from './unreachable.js';

export interface TransportOptions {
  url: string;
  token?: string;
  /** In place of `token`, for one that expires. It is called before each request. */
  getToken?: () => Promise<string>;
  /** How often to send a request again after a 429, a 5xx or a network failure. 3 unless given. */
  retries?: number;
  /** How long to wait for an answer. A stream, once begun, has no limit. 15 s unless given. */
  timeoutMs?: number;
}

/** How errors name the server. */
interface Server {
  name: string;
  unreachable: AnyErrorCode;
}
const LEDGER: Server = { name: 'the ledger', unreachable: 'LEDGER_UNREACHABLE' };

export interface Call {
  method?: 'GET' | 'POST' | 'DELETE';
  query?: Record<string, string | number | undefined>;
  json?: unknown;
  ndjson?: string;
  headers?: Record<string, string>;
  /** For a request that would act twice if it were sent twice. */
  once?: boolean;
  /** In place of the transport's own time limit. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/**
 * The ledger answered with an error, or could not be reached (`status` 0). `code` is the ledger's own, so a newer ledger
 * may give one that is not an `ErrorCode` of this release.
 *
 * @example
 * const logged = await ledger.find(id).catch((error) => {
 *   if (error instanceof LedgerError && error.code === 'NOT_FOUND') return undefined;
 *   throw error;
 * });
 */
export class LedgerError extends Refusal {
  override readonly name = 'LedgerError';

  constructor(
    readonly status: number,
    code: AnyErrorCode,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(code, message);
  }

  /** Whether the same request may succeed later. */
  get isTransient(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** HTTP to one ledger, with its token and with retries. It checks nothing that the ledger says. */
export class Transport {
  private readonly base: URL;

  constructor(
    private readonly options: TransportOptions,
    private readonly server = LEDGER,
  ) {
    const { url, token } = options;
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
      throw new Refusal('BAD_URL', `${url} is not an http(s) URL`);
    if (token && !/^[\x21-\x7e]+$/.test(token.trim()))
      throw new Refusal('BAD_TOKEN', 'the token holds a space or a control character');
    this.base = new URL(url.endsWith('/') ? url : `${url}/`);
  }

  /** Sends a request, again if need be, and reads the answer with `read` within the time limit. */
  async send<T>(path: string, call: Call, read: (response: Response) => Promise<T>): Promise<T> {
    const retries = call.once ? 0 : (this.options.retries ?? 3);
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.attempt(path, call, read);
      } catch (error) {
        if (
          !(error instanceof LedgerError && error.isTransient) ||
          attempt >= retries ||
          call.signal?.aborted
        )
          throw error;
        const wait = Math.min(10_000, error.retryAfterMs ?? 100 * 2 ** attempt) * (1 + Math.random() / 2);
        await new Promise((resolve) => setTimeout(resolve, wait));
      }
    }
  }

  json(path: string, call: Call = {}): Promise<unknown> {
    // Records may be nested to the limit themselves, and answers wrap them.
    return this.send(path, call, async (response) => parseJson(await response.text(), 128));
  }

  async *stream(path: string, call: Call = {}): AsyncGenerator<Uint8Array> {
    const body = await this.send(path, call, (response) => Promise.resolve(response.body));
    try {
      if (body) yield* body as AsyncIterable<Uint8Array>;
    } catch (error) {
      throw this.unreachable(error);
    }
  }

  private async attempt<T>(path: string, call: Call, read: (response: Response) => Promise<T>): Promise<T> {
    const url = new URL(path, this.base);
    for (const [name, value] of Object.entries(call.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const body = call.ndjson ?? (call.json === undefined ? undefined : JSON.stringify(call.json));
    const headers = { ...call.headers };
    const token = this.options.getToken ? await this.options.getToken() : this.options.token;
    if (token) headers.authorization = `Bearer ${token.trim()}`;
    if (body !== undefined)
      headers['content-type'] = call.ndjson === undefined ? 'application/json' : 'application/x-ndjson';

    const timeout = new AbortController();
    const timer = setTimeout(
      () => timeout.abort(new Error('no answer in time')),
      call.timeoutMs ?? this.options.timeoutMs ?? 15_000,
    );
    const signal = call.signal ? AbortSignal.any([timeout.signal, call.signal]) : timeout.signal;
    try {
      const method = call.method ?? (body === undefined ? 'GET' : 'POST');
      const response = await request(url, { method, headers, body, signal, redirect: 'manual' });
      if (!response.ok) throw await errorOf(response, this.server);
      return await read(response);
    } catch (error) {
      throw error instanceof Refusal ? error : this.unreachable(error);
    } finally {
      clearTimeout(timer);
    }
  }

  private unreachable(error: unknown): LedgerError {
    return new LedgerError(0, this.server.unreachable, whyUnreachable(this.base, error));
  }
}

async function errorOf(response: Response, server: Server): Promise<LedgerError> {
  const { data } = Problem.safeParse(await response.json().catch(() => undefined));
  const retryAfterMs = Number(response.headers.get('retry-after')) * 1000 || undefined;
  const { code, detail } = data ?? problemOfProxy(response.status, server);
  return new LedgerError(response.status, code, detail, retryAfterMs);
}

/** For an error that is not in the ledger's form, and so comes from something in between. */
function problemOfProxy(status: number, { name }: Server): { code: AnyErrorCode; detail: string } {
  if (status === 413)
    return {
      code: 'TOO_LARGE',
      detail: `a proxy in front of ${name} refuses a request of this size: raise its limit, such as nginx's client_max_body_size`,
    };
  const cure =
    status === 407
      ? 'the proxy wants a login, which goes into its URL'
      : status >= 502 && status <= 504
        ? `a proxy cannot reach ${name}`
        : 'check the URL';
  return { code: 'UNEXPECTED_ANSWER', detail: `HTTP ${status}, which is not ${name}'s answer: ${cure}` };
}
