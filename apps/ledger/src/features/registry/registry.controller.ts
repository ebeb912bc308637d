import { Controller, Req, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import {
  KeyCompromise,
  KeyPageQuery,
  KeyRetirement,
  LoggedCompromise,
  LoggedRecord,
  LoggedRotation,
  Offboarding,
  OffboardingRequest,
  pageOf,
  PartyRevocationRequest,
  type Page,
} from '#api';
import { parseAs, Refusal } from '#hacp';
import { KeyRegistration, KeyRotation, KeyState, parseKeyRegistration, refusePrivateKeys } from '#rules';
import { bodyOf, PathId, queryOf, readJson, Route, type Request, type RouteSpec } from '#service';
import { requireReach } from '../../access/index.js';
import { Ledger, type Written } from '../../core/index.js';
import { Administer } from './administer.command.js';
import { CompromiseKey } from './compromise-key.command.js';
import { GetKey } from './get-key.query.js';
import { ListKeys } from './list-keys.query.js';
import { Offboard } from './offboard.command.js';
import { RegisterKey } from './register-key.command.js';
import { isRevokerOf, requireRevokerOf } from './revoker.js';
import { RotateKey } from './rotate-key.command.js';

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
    path: 'v1/keys/rotate',
    role: 'writer',
    orRole: 'agent',
    summary: "Register a key's successor and retire the key, on the signatures of both",
    body: KeyRotation,
    answers: [
      [201, LoggedRotation],
      [200, LoggedRotation],
    ],
  })
  async rotate(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const body = await readJson(request);
    refusePrivateKeys(body);
    const rotation = parseAs(KeyRotation, body, 'BAD_BODY');
    send(await this.commands.execute(new RotateKey(rotation, request.caller.tokenId)), reply);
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
    role: 'revoker',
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
    send(await this.commands.execute(new CompromiseKey(change, spare, request.caller)), reply);
  }

  @Route({
    ...adminWrite,
    path: 'v1/parties/revoke',
    role: 'revoker',
    summary: 'End, for good, every chain in which a party is principal, issuer or subject',
    body: PartyRevocationRequest,
  })
  async revokeParty(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const { since, ...rest } = await bodyOf(request, PartyRevocationRequest);
    requireRevokerOf(request.caller, rest.party);
    await this.write(
      { kind: 'party-revocation', record: { ...rest, effectiveAt: this.past(since) } },
      request,
      reply,
    );
  }

  @Route({
    ...adminWrite,
    path: 'v1/parties/offboard',
    summary: "End a party's chains, keys and tokens. Sending it again does whatever is left",
    body: OffboardingRequest,
    answers: [[200, Offboarding]],
  })
  async offboard(@Req() request: Request): Promise<Offboarding> {
    return this.commands.execute(
      new Offboard(await bodyOf(request, OffboardingRequest), request.caller.tokenId),
    );
  }

  @Route({
    method: 'GET',
    path: 'v1/keys',
    role: 'registrar',
    orRole: 'revoker',
    servedBy: 'audit',
    summary: 'List keys. A token with parties names a controller under them',
    query: KeyPageQuery,
    answers: [[200, pageOf(KeyState)]],
  })
  list(@Req() request: Request): Promise<Page<KeyState>> {
    const query = queryOf(request, KeyPageQuery);
    if (!isRevokerOf(request.caller, query.controller)) requireReach(request.caller, query.controller);
    return this.queries.execute(new ListKeys(query));
  }

  @Route({
    method: 'GET',
    path: 'v1/keys/:id',
    servedBy: 'status',
    role: 'status',
    orRole: 'revoker',
    summary: 'A public key, and whether it is retired or compromised',
    answers: [[200, KeyState]],
  })
  one(@PathId() id: string, @Req() { caller }: Request): Promise<KeyState> {
    return this.queries.execute(new GetKey(id, caller));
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
