import { readFile } from 'node:fs/promises';
import { Controller, Inject, Module, Param, Req, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { notFound, Overview } from '#api';
import { builtFile, ConcurrencyLimit, Route, type Request } from '#service';
import { SIGN_IN, SignInModule, type OptionalSignIn } from '../../access/index.js';
import { FeedModule } from '../feed/index.js';
import { WitnessModule } from '../transparency/index.js';
import { GetOverview, GetOverviewHandler } from './overview.query.js';

/** Besides the ledger, the page may connect only to the identity provider, where it gets its tokens. */
const policyWith = (provider: string[] = []) =>
  `default-src 'none'; script-src 'self'; style-src 'self'; connect-src ${["'self'", ...provider].join(' ')}; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`;

const TYPES = new Map([
  ['index.html', 'text/html'],
  ['main.js', 'text/javascript'],
  ['worker.js', 'text/javascript'],
  ['style.css', 'text/css'],
  ['icon.svg', 'image/svg+xml'],
]);

@Controller()
export class ConsoleController {
  private readonly files = new Map<string, Buffer>();
  private readonly overviews = new ConcurrencyLimit(8, 'overviews');

  constructor(
    private readonly queries: QueryBus,
    @Inject(SIGN_IN) private readonly signIn: OptionalSignIn,
  ) {}

  @Route({
    method: 'GET',
    path: '',
    servedBy: 'audit',
    role: 'public',
    summary: "The auditor's console",
    answers: [[200, { 'text/html': z.string() }]],
  })
  page(@Res() reply: FastifyReply): Promise<void> {
    return this.file('index.html', reply);
  }

  @Route({
    method: 'GET',
    path: 'console/:name',
    servedBy: 'audit',
    role: 'public',
    summary: "The console's scripts and styles",
    answers: [[200, { '*/*': z.string() }]],
  })
  async file(@Param('name') name: string, @Res() reply: FastifyReply): Promise<void> {
    const type = TYPES.get(name);
    if (!type) throw notFound('the file');
    if (!this.files.has(name)) this.files.set(name, await readFile(builtFile(`console/${name}`)));
    void reply
      .header(
        'content-security-policy',
        policyWith(this.signIn?.info.clientId ? this.signIn.providerOrigins : []),
      )
      .header('referrer-policy', 'no-referrer')
      .type(`${type}; charset=utf-8`)
      .send(this.files.get(name));
  }

  @Route({
    method: 'GET',
    path: 'v1/overview',
    servedBy: 'audit',
    role: 'reader',
    summary: 'Feed freshness, witnesses, and verdicts over time',
    answers: [[200, Overview]],
  })
  overview(@Req() request: Request): Promise<Overview> {
    return this.overviews.hold(() => this.queries.execute(new GetOverview(request.caller)));
  }
}

@Module({
  imports: [FeedModule, SignInModule, WitnessModule],
  controllers: [ConsoleController],
  providers: [GetOverviewHandler],
})
export class ConsoleModule {}
