import { Controller, Req, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import {
  KeyCompromise,
  KeyRetirement,
  LoggedRecord,
  pageOf,
  Paging,
  PartyRevocationRequest,
  type Page,
} from '#api';
import { Refusal } from '#hacp';
import { KeyRegistration, KeyState, parseKeyRegistration } from '#rules';
import { bodyOf, PathId, queryOf, readJson, Route, type Request, type RouteSpec } from '#service';
import { Ledger } from '../../core/index.js';
import { Administer } from './administer.command.js';
import { GetKey } from './get-key.query.js';
import { ListKeys } from './list-keys.query.js';

const SKEW_MS = 60_000;

const adminWrite = {
  method: 'POST',
  role: 'admin',
  servedBy: 'ingest',
  answers: [
    [201, LoggedRecord],
    [200, LoggedRecord],
  ],
} satisfies Partial<RouteSpec>;

@Controller()
export class RegistryController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly ledger: Ledger,
  ) {}

  @Route({ ...adminWrite, path: 'v1/keys', summary: 'Register a public key', body: KeyRegistration })
  async register(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    await this.write({ kind: 'key', record: parseKeyRegistration(await readJson(request)) }, request, reply);
  }

  @Route({
    ...adminWrite,
    path: 'v1/keys/retire',
    summary: 'Retire a key: what it signed before stays good',
    body: KeyRetirement,
  })
  async retire(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const { at = this.now(), ...rest } = await bodyOf(request, KeyRetirement);
    await this.write(
      { kind: 'key-change', record: { ...rest, change: 'retired', effectiveAt: at } },
      request,
      reply,
    );
  }

  @Route({
    ...adminWrite,
    path: 'v1/keys/compromise',
    summary: 'Mark a key compromised: every chain that it signed ends',
    body: KeyCompromise,
  })
  async compromise(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const { since, ...rest } = await bodyOf(request, KeyCompromise);
    await this.write(
      { kind: 'key-change', record: { ...rest, change: 'compromised', effectiveAt: this.past(since) } },
      request,
      reply,
    );
  }

  @Route({
    ...adminWrite,
    path: 'v1/parties/revoke',
    summary: 'End, for good, every chain in which a party is principal, issuer or subject',
    body: PartyRevocationRequest,
  })
  async revokeParty(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const { since, ...rest } = await bodyOf(request, PartyRevocationRequest);
    await this.write(
      { kind: 'party-revocation', record: { ...rest, effectiveAt: this.past(since) } },
      request,
      reply,
    );
  }

  @Route({
    method: 'GET',
    path: 'v1/keys',
    role: 'admin',
    servedBy: 'audit',
    summary: 'List keys',
    query: Paging,
    answers: [[200, pageOf(KeyState)]],
  })
  list(@Req() request: Request): Promise<Page<KeyState>> {
    return this.queries.execute(new ListKeys(queryOf(request, Paging)));
  }

  @Route({
    method: 'GET',
    path: 'v1/keys/:id',
    servedBy: 'status',
    role: 'status',
    summary: 'A public key, and whether it is retired or compromised',
    answers: [[200, KeyState]],
  })
  one(@PathId() id: string): Promise<KeyState> {
    return this.queries.execute(new GetKey(id));
  }

  private async write(
    content: Administer['content'],
    { caller }: Request,
    reply: FastifyReply,
  ): Promise<void> {
    const { created, answer } = await this.commands.execute(new Administer(content, caller.tokenId));
    void reply.status(created ? 201 : 200).send(answer);
  }

  private past(since = this.now()): string {
    if (Date.parse(since) <= this.ledger.now() + SKEW_MS) return since;
    throw new Refusal('BAD_BODY', 'since: this takes effect at once, so the time cannot lie in the future');
  }

  private now(): string {
    return new Date(this.ledger.now()).toISOString();
  }
}
