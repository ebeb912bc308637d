import { Global, Module } from '@nestjs/common';
import { Authorizer } from '#service';
import { AgentBodies } from './agent-bodies.js';
import { ApprovalsAuthorizer } from './authorizer.js';
import { SignedCalls } from './signed-calls.js';
import { Tokens } from './tokens.js';

@Global()
@Module({
  providers: [Tokens, SignedCalls, AgentBodies, { provide: Authorizer, useClass: ApprovalsAuthorizer }],
  exports: [Authorizer, SignedCalls, AgentBodies],
})
export class AccessModule {}
