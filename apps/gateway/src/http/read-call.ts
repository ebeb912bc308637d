import type { IncomingMessage } from 'node:http';
import { Refusal } from '#hacp';
import { httpBinding, type ActionCall } from '#receiver';
import { readBytes } from '#service';
import type { Core } from '../core/core.js';
import { pathNotAllowed } from './paths.js';
import { routePolicy } from './route-policy.js';
import type { Match } from './route-table.js';

/** A body holds memory and a place among the calls under way, so it may not take for ever. */
export const BODY_MS = 10_000;

export const pathOf = ({ url = '' }: IncomingMessage): string => url.split('?', 1)[0] ?? '';

/** Who is calling, once the request's head has passed every check that needs no body. */
export async function checkHead({ authenticator }: Core, request: IncomingMessage): Promise<string> {
  const { headers, url = '' } = request;
  const agent = await authenticator.agentOf(headers.authorization);
  if (!agent) throw httpBinding.unauthenticated();
  // Many servers merge a query into the body, where it could replace a value that was checked.
  if (url.includes('?'))
    throw pathNotAllowed("a route takes no query: put its values in the envelope's parameters");
  httpBinding.checkHeaders(headers['content-type'], headers['hacp-version']);
  return agent;
}

export async function readEnvelopeBytes(request: IncomingMessage): Promise<Buffer> {
  let deadline: NodeJS.Timeout | undefined;
  try {
    return await new Promise((resolve, reject) => {
      deadline = setTimeout(() => reject(new Error(`the body took over ${BODY_MS} ms`)), BODY_MS);
      readBytes(request, httpBinding.maxBodyBytes).then(resolve, reject);
    });
  } catch (error) {
    const { code, message } = error as Refusal;
    throw code === 'TOO_LARGE' ? httpBinding.tooLarge() : new Refusal('MALFORMED_ENVELOPE', message);
  } finally {
    clearTimeout(deadline);
  }
}

export const callOf = (
  target: string,
  match: Match,
  authenticatedAgent: string,
  body: Buffer,
): ActionCall => ({
  envelope: httpBinding.envelopeIn(body),
  authenticatedAgent,
  target,
  policy: routePolicy(match),
});
