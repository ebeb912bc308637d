import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { AccessGuard } from './access.guard.js';
import { TokensController } from './tokens.controller.js';
import { Tokens } from './tokens.js';

@Module({
  controllers: [TokensController],
  providers: [Tokens, { provide: APP_GUARD, useClass: AccessGuard }],
})
export class AccessModule {}
