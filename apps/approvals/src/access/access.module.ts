import { Global, Module } from '@nestjs/common';
import { Authorizer } from '#service';
import { ApprovalsAuthorizer } from './authorizer.js';
import { SignedCalls } from './signed-calls.js';
import { Tokens } from './tokens.js';

@Global()
@Module({
  providers: [Tokens, SignedCalls, { provide: Authorizer, useClass: ApprovalsAuthorizer }],
  exports: [Authorizer, SignedCalls],
})
export class AccessModule {}
