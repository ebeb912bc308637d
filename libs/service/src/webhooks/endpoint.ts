import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { Refusal } from '#hacp';
import { hostOf, type AddressGuard } from './address-guard.js';
import { signedHeaders, type Secrets } from './secrets.js';

const TIMEOUT_MS = 15_000;
const IDLE_MS = 30_000;
/** An answer's body is read only so that its connection can be used again. Past either limit, that is closed instead. */
const BODY_BYTES = 64 * 1024;
const BODY_MS = 1000;

/** How one attempt went. It failed if it has an `error`. */
export interface Attempt {
  status?: number;
  error?: string;
  /** The answer's Retry-After header. */
  retryAfter?: string;
}

/**
 * Signs and posts messages to one URL, over connections of its own. It follows no redirect, and uses no proxy, since
 * the guard could not tell where a proxy connects to.
 */
export class WebhookEndpoint {
  private readonly url: URL;
  private readonly protocol: typeof http | typeof https;
  private readonly agent: http.Agent;
  private isClosed = false;

  constructor(
    url: string,
    private readonly guard: AddressGuard,
    private readonly timeoutMs = TIMEOUT_MS,
  ) {
    this.url = new URL(url);
    this.protocol = this.url.protocol === 'https:' ? https : http;
    this.agent = new this.protocol.Agent({ keepAlive: true, timeout: IDLE_MS, lookup: guard.lookup });
  }

  /** Makes one attempt. It never rejects. */
  async post(eventId: string, body: string, secrets: Secrets): Promise<Attempt> {
    const deadline = performance.now() + this.timeoutMs;
    try {
      const host = hostOf(this.url);
      if (isIP(host)) await this.guard.addressesOf(host);
      const signed = signedHeaders(secrets, eventId, body, Date.now());
      const { statusCode: status = 0, headers } = await this.request(signed, body, deadline);
      return { status, error: faultOf(status), retryAfter: headers['retry-after'] };
    } catch (error) {
      return { error: causeOf(error) };
    }
  }

  /** Fails the attempts that are under way. */
  close(): void {
    this.isClosed = true;
    this.agent.destroy();
  }

  private request(
    signed: http.OutgoingHttpHeaders,
    body: string,
    deadline: number,
  ): Promise<http.IncomingMessage> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) throw new Refusal('SHUTTING_DOWN', 'delivery was stopped');
      const headers = { ...signed, 'content-type': 'application/json', 'user-agent': 'hacp-ledger' };
      const request = this.protocol.request(this.url, { method: 'POST', agent: this.agent, headers });
      const giveUp = () => request.destroy(new Refusal('FAILED', `no answer in ${this.timeoutMs / 1000} s`));
      let timer = setTimeout(giveUp, deadline - performance.now());
      let response: http.IncomingMessage | undefined;
      let failure: NodeJS.ErrnoException | undefined;
      request
        .on('response', (answer) => {
          response = answer;
          clearTimeout(timer);
          timer = setTimeout(giveUp, BODY_MS);
          let room = BODY_BYTES;
          answer.on('data', ({ length }: Buffer) => (room -= length) < 0 && request.destroy());
        })
        .on('error', (error) => (failure ??= error))
        .on('close', () => {
          clearTimeout(timer);
          if (response) resolve(response);
          // The endpoint closed an idle connection just as it was used again, which says nothing about its health.
          else if (request.reusedSocket && failure?.code === 'ECONNRESET')
            resolve(this.request(signed, body, deadline));
          else reject(failure ?? new Refusal('FAILED', 'the connection was closed without an answer'));
        })
        .end(body);
    });
  }
}

function faultOf(status: number): string | undefined {
  if (status >= 200 && status < 300) return undefined;
  return `HTTP ${status}${status >= 300 && status < 400 ? ', and redirects are not followed' : ''}`;
}

const CAUSES: [code: RegExp, words: string][] = [
  [/^ECONNREFUSED/, 'the connection was refused'],
  [/^(ECONNRESET|EPIPE)/, 'the connection was closed without an answer'],
  [/^(ENOTFOUND|EAI_)/, 'the host name does not resolve'],
  [
    /SELF_SIGNED|ISSUER_CERT|LEAF_SIGNATURE/,
    "the certificate's CA is unknown; name it in NODE_EXTRA_CA_CERTS",
  ],
  [/CERT/, 'the certificate is not valid'],
  [/^(EPROTO|ERR_SSL)/, 'the TLS handshake failed'],
  [/^HPE_/, 'the answer is not valid HTTP'],
];

/** Only the code of a system error is kept, since its message could quote the URL or the answer. */
function causeOf(error: unknown): string {
  if (error instanceof Refusal) return error.message;
  const { code = 'no error code' } = error as NodeJS.ErrnoException;
  return `${CAUSES.find(([pattern]) => pattern.test(code))?.[1] ?? 'the request failed'} (${code})`;
}
