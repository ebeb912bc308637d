import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Logger } from 'pino';
import { Unavailable } from '#api';
import { Refusal, type AnyErrorCode, type ErrorCode } from '#hacp';
import { StorageError } from '#sql';

/** A refusal that is not listed is about a well-formed request's content: 422. */
const STATUSES: Partial<Record<string, number>> = {
  MALFORMED_JSON: 400,
  DUPLICATE_MEMBER: 400,
  NESTING_TOO_DEEP: 400,
  NUMBER_NOT_FINITE: 400,
  NUMBER_NOT_EXACT: 400,
  BAD_QUERY: 400,
  REQUEST_INCOMPLETE: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_AUTHORIZED_TO_REVOKE: 403,
  NOT_FOUND: 404,
  ID_CONFLICT: 409,
  KEY_CONFLICT: 409,
  TOO_MANY_WEBHOOKS: 409,
  ALREADY_ANSWERED: 409,
  IDEMPOTENCY_CONFLICT: 409,
  KEY_NEEDS_VOUCHER: 403,
  TERMS_CHANGED: 409,
  ALREADY_RESERVED: 409,
  ALREADY_SETTLED: 409,
  BUDGET_EXCEEDED: 409,
  MANDATE_REVOKED: 409,
  TOO_MANY_REVIEWS: 409,
  PLAN_CHANGED: 409,
  UNDER_HOLD: 409,
  RATE_LIMITED: 429,
  TOO_MANY_OPEN: 429,
  SESSION_ERASED: 410,
  ERASED: 410,
  CHAIN_LIVE: 409,
  ERASURE_OUTDATED: 409,
  TOO_LARGE: 413,
  MEDIA_TYPE_NOT_SUPPORTED: 415,
  OVERLOADED: 429,
} satisfies Partial<Record<ErrorCode, number>>;

export interface Problem {
  status: number;
  code: AnyErrorCode;
  detail: string;
}

/** A refusal with a status of its own, or with more to say. */
export class HttpRefusal extends Refusal {
  constructor(
    code: AnyErrorCode,
    message: string,
    readonly members: { status?: number } & Record<string, unknown>,
  ) {
    super(code, message);
  }
}

export const isTransient = ({ status }: Problem): boolean => status === 429 || status >= 500;

export function problemOf(error: unknown, service = 'the ledger'): Problem {
  if (error instanceof Unavailable) return { status: 503, code: error.code, detail: error.message };
  if (error instanceof Refusal) {
    const members = error instanceof HttpRefusal ? error.members : {};
    return { status: STATUSES[error.code] ?? 422, ...members, code: error.code, detail: error.message };
  }
  // A driver's message can name hosts and users, so it goes to the log and not to the caller.
  if (error instanceof StorageError)
    return {
      status: 503,
      code: 'STORE_UNAVAILABLE',
      detail: `${service} cannot use its ${error.dependency}${error.advice ? `: ${error.advice}` : ''}`,
    };

  const status =
    error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
  if (status && status < 500) {
    const code =
      status === 415
        ? 'MEDIA_TYPE_NOT_SUPPORTED'
        : (STATUS_CODES[status] ?? 'Bad Request').toUpperCase().replace(/\W+/g, '_');
    return { status, code, detail: (error as Error).message.slice(0, 300) };
  }
  return {
    status: 500,
    code: 'INTERNAL_ERROR',
    detail: `something unforeseen failed; ${service}'s log has more`,
  };
}

const MAX_PACE_MS = 5000;

export const PROBLEM_TYPE = 'application/problem+json';

/** RFC 9457. */
export const problemJson = (problem: Problem): string =>
  JSON.stringify({ type: 'about:blank', title: STATUS_CODES[problem.status], ...problem });

/** Turns errors into problems, and logs the service's own failures: each kind at most once a second. */
export class Problems {
  /** By code, since this process started. */
  readonly refusals = new Map<string, number>();
  private readonly lastLogged = new Map<string, number>();
  private paced = 0;
  private isServerClosed = false;

  /** `service` is how its own failures name it. */
  constructor(
    private readonly logger: Logger,
    private readonly service?: string,
  ) {}

  /** For an error that a caller is told of. */
  of(error: unknown): Problem {
    const problem = this.log(error);
    this.refusals.set(problem.code, (this.refusals.get(problem.code) ?? 0) + 1);
    return problem;
  }

  log(error: unknown): Problem {
    const problem = problemOf(error, this.service);
    if (
      problem.status >= 500 &&
      performance.now() >= (this.lastLogged.get(problem.code) ?? -Infinity) + 1000
    ) {
      this.lastLogged.set(problem.code, performance.now());
      this.logger.error({ error }, 'cannot answer');
    }
    return problem;
  }

  /** A request whose caller has left can outlast the server. It then fails as the stores close, which is no fault to log. */
  noteServerClosed(): void {
    this.isServerClosed = true;
  }

  send(error: unknown, reply: FastifyReply): void {
    if (this.isServerClosed) return;
    const problem = this.of(error);
    if (reply.raw.headersSent) return void reply.raw.destroy();
    if (isTransient(problem)) reply.header('retry-after', '1');
    if (problem.status === 401) reply.header('www-authenticate', 'Bearer');
    reply.status(problem.status).header('cache-control', 'no-store').type(PROBLEM_TYPE);
    const answer = () => void reply.send(problemJson(problem));
    if (problem.status === 429) this.pace(answer);
    else answer();
  }

  /** Clients that try again at once would keep the service busy refusing them. The more there are, the later they hear. */
  private pace(answer: () => void): void {
    const delay = Math.min(MAX_PACE_MS, this.paced++);
    setTimeout(() => {
      this.paced--;
      answer();
    }, delay);
  }
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly problems: Problems) {}

  catch(error: unknown, host: ArgumentsHost): void {
    this.problems.send(error, host.switchToHttp().getResponse());
  }
}
