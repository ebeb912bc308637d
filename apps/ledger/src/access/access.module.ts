import { Module } from '@nestjs/common';
import { Authorizer } from '#service';
import { TokenAuthorizer } from './authorizer.js';
import { SignInModule } from './sign-in/sign-in.module.js';
import { TokensController } from './tokens.controller.js';
import { Tokens } from './tokens.js';

@Module({
  imports: [SignInModule],
  controllers: [TokensController],
  providers: [Tokens, { provide: Authorizer, useClass: TokenAuthorizer }],
  exports: [Authorizer, Tokens],
})
export class AccessModule {}
