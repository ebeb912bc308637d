import { createParamDecorator, Injectable, type ExecutionContext } from '@nestjs/common';
import { requireRole, type Authorizer, type Request, type RouteSpec } from '#service';
import { SignedCalls, type SignedCall } from './signed-calls.js';
import { agentOf, Tokens } from './tokens.js';

const signedCalls = new WeakMap<Request, SignedCall>();

/** Lets in people by their signatures, and everyone else by their ledger tokens, which set `request.caller`. */
@Injectable()
export class ApprovalsAuthorizer implements Authorizer {
  constructor(
    private readonly tokens: Tokens,
    private readonly calls: SignedCalls,
  ) {}

  async authorize(request: Request, route?: RouteSpec): Promise<void> {
    const { role = 'admin' } = route ?? {};
    if (role === 'public') return;
    if (role === 'person') return void signedCalls.set(request, await this.calls.check(request));
    request.caller = await this.tokens.callerOf(request.headers.authorization);
    if (role === 'agent') agentOf(request.caller);
    else if (role !== 'any') requireRole(request.caller, role, route?.orRole);
  }
}

/** On a route with the role `person`: its `SignedCall`. */
export const Signed = createParamDecorator((_: unknown, context: ExecutionContext) => {
  const call = signedCalls.get(context.getArgByIndex(0));
  if (!call) throw new Error('this route does not have the role person');
  return call;
});

/** On a route with the role `agent`: the agent's identity. */
export const Agent = createParamDecorator((_: unknown, context: ExecutionContext) =>
  agentOf(context.getArgByIndex<Request>(0).caller),
);
