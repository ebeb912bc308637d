import { Controller, Inject } from '@nestjs/common';
import { LedgerInfo, WEBHOOK_LIMITS } from '#api';
import { LIMITS } from '#rules';
import { Route } from '#service';
import { SIGN_IN, type OptionalSignIn } from '../../access/index.js';
import { Ledger } from '../../core/index.js';

const FEATURES = ['pathId', 'actorFilters', 'findings', 'webhooks', 'personalKeys', 'totals', 'reviews'];

/** What the service says about itself. */
@Controller()
export class DiscoveryController {
  constructor(
    private readonly ledger: Ledger,
    @Inject(SIGN_IN) private readonly signIn: OptionalSignIn,
  ) {}

  @Route({
    method: 'GET',
    path: '.well-known/hacp-ledger.json',
    role: 'public',
    summary: "The ledger's origin, key and limits",
    answers: [[200, LedgerInfo]],
  })
  info(): LedgerInfo {
    return {
      ...this.ledger.record,
      limits: { ...LIMITS, ...WEBHOOK_LIMITS },
      features: FEATURES,
      signIn: this.signIn?.info,
    };
  }
}
