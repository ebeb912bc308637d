import type { FastifyRequest } from 'fastify';
import { APPROVAL_LIMITS } from '#approvals';
import { parseJson } from '#hacp';
import { ConcurrencyLimit, readBody } from '#service';

/** The largest answer, and room for what wraps it. */
const BODY_BYTES = APPROVAL_LIMITS.answerBytes + 1024;
const SMALL_BYTES = 64 * 1024;
const READ_MS = 30_000;

/** A signature covers its call's body, so a body is read before anyone is known. This bounds what a stranger can hold. */
export class UnsignedBodies {
  /** Small bodies take no slot, so whoever fills the slots cannot keep a person from approving or revoking. */
  private readonly large = new ConcurrencyLimit(256, 'large calls');

  async read(request: FastifyRequest): Promise<unknown> {
    const read = () => readBody(request, BODY_BYTES);
    const isSmall = Number(request.headers['content-length']) <= SMALL_BYTES;
    const timer = setTimeout(() => request.socket.destroy(), READ_MS);
    try {
      return parseJson(await (isSmall ? read() : this.large.hold(read)));
    } finally {
      clearTimeout(timer);
    }
  }
}
