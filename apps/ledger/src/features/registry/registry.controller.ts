import { Controller, Req, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import {
  KeyCompromise,
  KeyPageQuery,
  KeyRetirement,
  LoggedCompromise,
  LoggedRecord,
  pageOf,
  PartyRevocationRequest,
  type Page,
} from '#api';
import { Refusal } from '#hacp';
import { KeyRegistration, KeyState, parseKeyRegistration } from '#rules';
import { bodyOf, PathId, queryOf, readJson, Route, type Request, type RouteSpec } from '#service';
import { requireReach } from '../../access/index.js';
import { Ledger, type Written } from '../../core/index.js';
import { Administer } from './administer.command.js';
import { CompromiseKey } from './compromise-key.command.js';
import { GetKey } from './get-key.query.js';
import { ListKeys } from './list-keys.query.js';
import { RegisterKey } from './register-key.command.js';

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

  @Route({
    ...adminWrite,
    path: 'v1/keys',
    role: 'registrar',
    summary: "Register a public key. A registrar's is personal",
    body: KeyRegistration,
  })
  async register(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const key = parseKeyRegistration(await readJson(request));
    send(await this.commands.execute(new RegisterKey(key, request.caller)), reply);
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
    summary:
      'Mark a key compromised: every chain that it signed ends, and so do the keys that it vouched for',
    body: KeyCompromise,
    answers: [
      [201, LoggedCompromise],
      [200, LoggedCompromise],
    ],
  })
  async compromise(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const { since, spare = [], ...rest } = await bodyOf(request, KeyCompromise);
    const change = { ...rest, effectiveAt: this.past(since) };
    send(await this.commands.execute(new CompromiseKey(change, spare, request.caller.tokenId)), reply);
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
    role: 'registrar',
    servedBy: 'audit',
    summary: 'List keys. A registrar names a controller under its parties',
    query: KeyPageQuery,
    answers: [[200, pageOf(KeyState)]],
  })
  list(@Req() request: Request): Promise<Page<KeyState>> {
    const query = queryOf(request, KeyPageQuery);
    requireReach(request.caller, query.controller);
    return this.queries.execute(new ListKeys(query));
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
    send(await this.commands.execute(new Administer(content, caller.tokenId)), reply);
  }

  private past(since = this.now()): string {
    if (Date.parse(since) <= this.ledger.now() + SKEW_MS) return since;
    throw new Refusal('BAD_BODY', 'since: this takes effect at once, so the time cannot lie in the future');
  }

  private now(): string {
    return new Date(this.ledger.now()).toISOString();
  }
}

function send({ created, answer }: Written<LoggedRecord>, reply: FastifyReply): void {
  void reply.status(created ? 201 : 200).send(answer);
}
