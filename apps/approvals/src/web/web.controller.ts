import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Controller, Module, Param, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { notFound } from '#api';
import { INBOX_PATH } from '#approvals';
import { Addresses, builtFile, Route } from '#service';
import { FILES } from './headers.js';

interface Loaded {
  plain: Buffer;
  gzipped: Buffer;
  etag: string;
}

@Controller()
export class WebController {
  private readonly loaded = new Map<string, Loaded>();

  constructor(private readonly addresses: Addresses) {}

  @Route({ method: 'GET', path: '', role: 'public', summary: 'Leads to the web inbox', answers: [[302]] })
  root(@Res() reply: FastifyReply): void {
    // A browser keeps its key for one origin, so everyone is led to the public one.
    void reply.redirect(`${this.addresses.publicUrl}/${INBOX_PATH}`);
  }

  @Route({
    method: 'GET',
    path: 'inbox',
    role: 'public',
    summary: 'Leads to the web inbox',
    answers: [[302]],
  })
  withoutSlash(@Res() reply: FastifyReply): void {
    this.root(reply);
  }

  @Route({
    method: 'GET',
    path: 'inbox/*',
    role: 'public',
    summary: 'The web inbox, at /inbox/, and its files',
    answers: [[200, { '*/*': z.string() }]],
  })
  async file(
    @Param('*') given: string,
    @Req() { headers }: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const name = given || 'index.html';
    const own = FILES.get(name);
    if (!own) throw notFound('the file');
    const file = this.loaded.get(name) ?? (await load(name));
    this.loaded.set(name, file);
    void reply.headers({ ...own, etag: file.etag });
    if (headers['if-none-match'] === file.etag) void reply.status(304).send();
    else if (/\bgzip\b(?!;\s*q=0(\.0*)?\s*(,|$))/.test(String(headers['accept-encoding'])))
      void reply.header('content-encoding', 'gzip').send(file.gzipped);
    else void reply.send(file.plain);
  }
}

async function load(name: string): Promise<Loaded> {
  const plain = await readFile(builtFile(`inbox/${name}`));
  return { plain, gzipped: await promisify(gzip)(plain), etag: `W/"${hash('sha256', plain, 'base64url')}"` };
}

@Module({ controllers: [WebController] })
export class WebModule {}
