import { Controller, Inject, Req } from '@nestjs/common';
import type { Logger } from 'pino';
import { z } from 'zod';
import { IssuedToken, Me, notFound, TokenInfo, TokenRequest } from '#api';
import { bodyOf, LOGGER, PathId, Route, type Request } from '#service';
import { Tokens } from './tokens.js';

/** Tokens are state beside the log, not entries in it, so these routes need no command. */
@Controller()
export class TokensController {
  constructor(
    private readonly tokens: Tokens,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  @Route({ method: 'GET', path: 'v1/me', role: 'any', summary: 'Whose the token is', answers: [[200, Me]] })
  me(@Req() { caller: { tokenId, roles, parties } }: Request): Me {
    return { id: tokenId, roles: [...roles], parties: parties && [...parties] };
  }

  @Route({
    method: 'POST',
    path: 'v1/tokens',
    role: 'admin',
    summary: 'Create a token',
    body: TokenRequest,
    answers: [[201, IssuedToken]],
  })
  async create(@Req() request: Request): Promise<IssuedToken> {
    const issued = await this.tokens.create(await bodyOf(request, TokenRequest));
    this.logger.info(
      { tokenId: issued.id, roles: issued.roles, by: request.caller.tokenId },
      'token created',
    );
    return issued;
  }

  @Route({
    method: 'GET',
    path: 'v1/tokens',
    role: 'admin',
    summary: 'List tokens',
    answers: [[200, z.object({ items: z.array(TokenInfo) })]],
  })
  async list(): Promise<{ items: TokenInfo[] }> {
    return { items: await this.tokens.list() };
  }

  @Route({
    method: 'DELETE',
    path: 'v1/tokens/:id',
    role: 'admin',
    summary: 'Delete a token',
    answers: [[204]],
  })
  async delete(@PathId() id: string, @Req() request: Request): Promise<void> {
    if (!(await this.tokens.delete(id))) throw notFound('the token');
    this.logger.info({ tokenId: id, by: request.caller.tokenId }, 'token deleted');
  }
}
