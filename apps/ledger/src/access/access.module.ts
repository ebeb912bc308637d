import { Module } from '@nestjs/common';
import { Authorizer } from '#service';
import { TokenAuthorizer } from './authorizer.js';
import { TokensController } from './tokens.controller.js';
import { Tokens } from './tokens.js';

@Module({
  controllers: [TokensController],
  providers: [Tokens, { provide: Authorizer, useClass: TokenAuthorizer }],
  exports: [Authorizer],
})
export class AccessModule {}
