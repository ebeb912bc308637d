import { Controller, Inject, Req } from '@nestjs/common';
import type { Logger } from 'pino';
import {
  notFound,
  PlacedSignInBlock,
  Pseudonym,
  PseudonymRequest,
  SignInBlockRequest,
  SignInBlocks,
  type SignInBlock,
} from '#api';
import { Refusal } from '#hacp';
import { bodyOf, LOGGER, PathId, Route, type Request } from '#service';
import { Blocks } from './blocks.js';
import { SIGN_IN, type OptionalSignIn } from './settings.js';

/** Blocks are state beside the log, as tokens are. A subject goes in a body, so that no proxy logs it. */
@Controller()
export class SignInController {
  constructor(
    @Inject(SIGN_IN) private readonly signIn: OptionalSignIn,
    private readonly blocks: Blocks,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  @Route({
    method: 'POST',
    path: 'v1/sign-in/pseudonyms',
    role: 'admin',
    summary: "A subject's pseudonym",
    body: PseudonymRequest,
    answers: [[200, Pseudonym]],
  })
  async pseudonym(@Req() request: Request): Promise<{ pseudonym: string }> {
    return { pseudonym: this.pseudonymOf(await bodyOf(request, PseudonymRequest)) };
  }

  @Route({
    method: 'POST',
    path: 'v1/sign-in/blocks',
    role: 'admin',
    summary: "Refuse someone's tokens from the identity provider",
    body: SignInBlockRequest,
    answers: [[200, PlacedSignInBlock]],
  })
  async block(@Req() request: Request): Promise<PlacedSignInBlock> {
    const who = await bodyOf(request, SignInBlockRequest);
    const target = 'subject' in who ? { pseudonym: this.pseudonymOf(who) } : who;
    const block = await this.blocks.place(target, request.caller.tokenId);
    this.logger.info({ blockId: block.id, by: request.caller.tokenId }, 'sign-in blocked');
    const isPerson = 'subject' in who || this.signIn?.mapping.identity !== undefined;
    return { ...block, covers: isPerson ? 'person' : 'party' };
  }

  @Route({
    method: 'GET',
    path: 'v1/sign-in/blocks',
    role: 'admin',
    summary: 'List the blocks',
    answers: [[200, SignInBlocks]],
  })
  async list(): Promise<{ items: SignInBlock[] }> {
    return { items: await this.blocks.list() };
  }

  @Route({
    method: 'DELETE',
    path: 'v1/sign-in/blocks/:id',
    role: 'admin',
    summary: 'Lift a block',
    answers: [[204]],
  })
  async lift(@PathId() id: string, @Req() request: Request): Promise<void> {
    if (!(await this.blocks.lift(id))) throw notFound('a block with that id');
    this.logger.info({ blockId: id, by: request.caller.tokenId }, 'sign-in unblocked');
  }

  private pseudonymOf({ subject, issuer }: PseudonymRequest): string {
    if (!this.signIn)
      throw new Refusal('NOT_FOUND', 'this ledger has no sign-in: LEDGER_OIDC_ISSUER is not set');
    return this.signIn.pseudonymOf(subject, issuer);
  }
}
