import { Controller, Header, Req, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import {
  ConsistencyAnswer,
  ConsistencyQuery,
  notFound,
  pageOf,
  Paging,
  PastCheckpoint,
  type Page,
} from '#api';
import { toBase64 } from '#bytes';
import { RotationList, ROTATIONS_PATH } from '#evidence';
import { Refusal } from '#hacp';
import { limitOf, queryOf, Route, toPage, type Request } from '#service';
import { parseTilePath } from '#tlog';
import { Ledger } from '../../core/index.js';
import { GetTile } from './tile.query.js';
import { Witnesses } from './witnesses.js';

const BINARY = 'application/octet-stream';

/** The routes that need no token: hashes and signatures, and no record. None of them costs the event store a write. */
@Controller()
export class TransparencyController {
  constructor(
    private readonly ledger: Ledger,
    private readonly queries: QueryBus,
    private readonly witnesses: Witnesses,
  ) {}

  @Route({
    method: 'GET',
    path: 'log/checkpoint',
    role: 'public',
    summary: 'The latest checkpoint (C2SP tlog-checkpoint)',
    answers: [[200, { 'text/plain': z.string() }]],
  })
  @Header('content-type', 'text/plain; charset=utf-8')
  async checkpoint(): Promise<string> {
    return this.witnesses.noteOf(await this.ledger.readSigned());
  }

  @Route({
    method: 'GET',
    path: 'log/cosigned-checkpoint',
    role: 'public',
    summary: 'The newest checkpoint that witnesses have cosigned, which may be older than the latest',
    answers: [[200, { 'text/plain': z.string() }]],
  })
  @Header('content-type', 'text/plain; charset=utf-8')
  async cosigned(): Promise<string> {
    const note = await this.witnesses.newestCosigned();
    if (note === undefined) throw notFound('a cosigned checkpoint');
    return note;
  }

  @Route({
    method: 'GET',
    path: ROTATIONS_PATH,
    role: 'public',
    summary: "Every step of every rotation of the ledger's key, oldest first",
    answers: [[200, RotationList]],
  })
  @Header('cache-control', 'no-store')
  async rotations(): Promise<RotationList> {
    // No replica signs anything under a step before a checkpoint that covers the step is stored.
    return { rotations: (await this.ledger.readSigned()).keys.rotations };
  }

  @Route({
    method: 'GET',
    path: 'log/tile/*',
    role: 'public',
    summary: 'A tile or entry bundle (C2SP tlog-tiles)',
    answers: [[200, { [BINARY]: z.string() }]],
  })
  async tile(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const tile = parseTilePath(`tile/${(request.params as { '*': string })['*']}`);
    if (!tile) throw notFound('the tile');
    const bytes = await this.queries.execute(new GetTile(tile));
    await reply.header('cache-control', 'public, max-age=31536000, immutable').type(BINARY).send(bytes);
  }

  @Route({
    method: 'GET',
    path: 'v1/consistency',
    role: 'public',
    summary: 'Proof that the log at one size extends another',
    query: ConsistencyQuery,
    answers: [[200, ConsistencyAnswer]],
  })
  async consistency(@Req() request: Request): Promise<z.infer<typeof ConsistencyAnswer>> {
    const { from, to = (await this.ledger.readSigned()).size } = queryOf(request, ConsistencyQuery);
    if (from > to) throw new Refusal('BAD_QUERY', `from: ${from} is past ${to}`);
    const snapshot = await this.ledger.readSigned(to);
    if (snapshot.size < to) throw new Refusal('BAD_QUERY', `to: the log has not reached size ${to}`);
    return { proof: (await snapshot.consistencyProof(from, to)).map(toBase64) };
  }

  @Route({
    method: 'GET',
    path: 'v1/checkpoints',
    role: 'public',
    summary: 'Every checkpoint signed, oldest first',
    query: Paging,
    answers: [[200, pageOf(PastCheckpoint)]],
  })
  async checkpoints(@Req() request: Request): Promise<Page<z.infer<typeof PastCheckpoint>>> {
    const paging = queryOf(request, Paging);
    const rows = await this.ledger.readCheckpoints(paging.cursor ?? 0, limitOf(paging) + 1);
    const items = rows.map(({ size, signed_at, note }) => ({
      size,
      signedAt: new Date(signed_at).toISOString(),
      checkpoint: note,
    }));
    return toPage(items, limitOf(paging), ({ size }) => size);
  }
}
