import { readFile } from 'node:fs/promises';
import { Controller, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { notFound } from '#api';
import { builtFile, Route } from '#service';

const FILES = ['hacp-verify.mjs', 'hacp-verify.html', 'SHA256SUMS'];

@Controller()
export class VerifierController {
  private readonly files = new Map<string, Buffer>();

  /** Each is a download, so that the page never runs on the ledger's origin, where the console keeps its token. */
  @Route({
    method: 'GET',
    path: 'verifier/:name',
    role: 'public',
    servedBy: 'audit',
    summary: `The offline verifier: ${FILES.join(', ')}`,
    answers: [[200, { 'application/octet-stream': z.string() }]],
  })
  async file(@Param('name') name: string, @Res() reply: FastifyReply): Promise<void> {
    if (!FILES.includes(name)) throw notFound('the file');
    if (!this.files.has(name)) this.files.set(name, await readFile(builtFile(`verifier/${name}`)));
    void reply
      .header('content-disposition', `attachment; filename="${name}"`)
      .header('content-security-policy', "default-src 'none'; sandbox")
      .header('x-content-type-options', 'nosniff')
      .type('application/octet-stream')
      .send(this.files.get(name));
  }
}
