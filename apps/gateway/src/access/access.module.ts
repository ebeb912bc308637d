import { Global, Injectable, Module } from '@nestjs/common';
import { Refusal } from '#hacp';
import { Authorizer, type Request, type RouteSpec } from '#service';
import { Core } from '../core/core.js';
import { bearerOf, fingerprintOf } from './authenticator.js';

/** On a route with the role `agent`, the agent is `request.caller.parties[0]`. Any other that is not public is the operator's. */
@Injectable()
class GatewayAuthorizer implements Authorizer {
  private readonly operatorToken: string;

  constructor(private readonly core: Core) {
    this.operatorToken = fingerprintOf(core.config.metricsToken ?? core.settings.token);
  }

  async authorize(request: Request, route?: RouteSpec): Promise<void> {
    const { authorization } = request.headers;
    if (route?.role === 'public') return;
    if (route?.role === 'agent') {
      const agent = await this.core.authenticator.agentOf(authorization);
      if (!agent) throw new Refusal('UNAUTHENTICATED', 'send an API key or a JWT, as Authorization: Bearer');
      request.caller = { tokenId: agent, roles: ['agent'], parties: [agent] };
    } else if (fingerprintOf(bearerOf(authorization) ?? '') !== this.operatorToken) {
      throw new Refusal(
        'UNAUTHENTICATED',
        "send the config's metricsToken or, if it has none, the gateway's ledger token",
      );
    }
  }
}

@Global()
@Module({ providers: [{ provide: Authorizer, useClass: GatewayAuthorizer }], exports: [Authorizer] })
export class AccessModule {}
