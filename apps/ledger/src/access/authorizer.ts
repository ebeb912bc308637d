import { Inject, Injectable } from '@nestjs/common';
import { Unavailable } from '#api';
import { Refusal } from '#hacp';
import { requireRole, type Authorizer, type Request, type RouteSpec } from '#service';
import { CONFIG, serves, type Config } from '../config/config.js';
import { SIGN_IN, type OptionalSignIn } from './sign-in/settings.js';
import { Tokens } from './tokens.js';

/** A JWT starts with an encoded JSON object. A token that the ledger has made has no dot. */
const JWT = /^ey[\w-]+\.[\w-]*\.[\w-]*$/;

/** Checks that this replica serves a route, and that the caller's token has the route's role. */
@Injectable()
export class TokenAuthorizer implements Authorizer {
  constructor(
    private readonly tokens: Tokens,
    @Inject(CONFIG) private readonly config: Config,
    @Inject(SIGN_IN) private readonly signIn: OptionalSignIn,
  ) {}

  async authorize(request: Request, route?: RouteSpec): Promise<void> {
    const { role = 'admin', orRole, servedBy } = route ?? {};
    // Not 404, which a receiver would take to mean that a key or a Mandate does not exist.
    if (servedBy !== undefined && !serves(this.config, servedBy))
      throw new Unavailable(
        'ROLE_NOT_SERVED',
        `this route needs a replica with the role ${servedBy}, and this one has only ${this.config.roles?.join(', ')}`,
      );
    if (role === 'public') return;

    const [, token] = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '') ?? [];
    if (!token) throw new Refusal('UNAUTHENTICATED', 'send a token, as Authorization: Bearer');
    const { signIn, tokens } = this;
    const isSignIn = signIn && JWT.test(token) && !tokens.isAdmin(token);
    request.caller = await (isSignIn ? signIn : tokens).authenticate(token);
    if (role !== 'any') requireRole(request.caller, role, orRole);
  }
}
