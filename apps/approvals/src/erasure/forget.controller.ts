import { Controller, Inject, Req } from '@nestjs/common';
import { ForgetRequest, Forgotten } from '#approvals';
import { LedgerClient } from '#client';
import { bodyOf, Route, type Request } from '#service';
import { rotationTable } from '#sql';
import { bearerOf } from '../access/index.js';
import { SETTINGS, type Settings } from '../settings.js';
import { DATABASE, type Database } from '../store/database.js';
import { Forgetter } from './forgetter.js';

@Controller()
export class ForgetController {
  constructor(
    private readonly forgetter: Forgetter,
    private readonly ledger: LedgerClient,
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(DATABASE) private readonly db: Database,
  ) {}

  @Route({
    method: 'POST',
    path: 'v1/people/forget',
    role: 'privacy',
    summary: 'Delete all that the service keeps about a person, and erase their sessions in the ledger',
    body: ForgetRequest,
    answers: [[200, Forgotten]],
  })
  async forget(@Req() request: Request): Promise<Forgotten> {
    // The service's own token cannot erase. With the caller's, the ledger decides who may, and logs who did.
    const asCaller = new LedgerClient({
      url: this.settings.url,
      token: bearerOf(request.headers.authorization),
      verifierKey: this.ledger.trust.keys.map(({ text }) => text),
      rotations: rotationTable(this.db),
    });
    return this.forgetter.forget(await bodyOf(request, ForgetRequest), asCaller);
  }
}
