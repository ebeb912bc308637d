import { Controller, Inject } from '@nestjs/common';
import { LedgerInfo, WEBHOOK_LIMITS } from '#api';
import { LIMITS } from '#rules';
import { withDeadline } from '#scheduling';
import { Route } from '#service';
import { SIGN_IN, type OptionalSignIn } from '../../access/index.js';
import { Ledger } from '../../core/index.js';

const FEATURES = [
  'pathId',
  'actorFilters',
  'findings',
  'webhooks',
  'personalKeys',
  'totals',
  'reviews',
  'erasures',
];
const LOOK_MS = 1000;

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
  async info(): Promise<LedgerInfo> {
    // Another replica may just have seen a rotation. While the stores are down, the last keys that this one saw will do.
    await withDeadline(this.ledger.readSigned(), LOOK_MS, 'reading the log').catch(() => undefined);
    const { record, key, next, rotations } = this.ledger.keys;
    const former = rotations.flatMap(({ step, from }) => (step === 'end' ? from : []));
    return {
      ...record,
      verifierKey: key.text,
      nextVerifierKey: next?.text,
      formerVerifierKeys: former.length > 0 ? former : undefined,
      limits: { ...LIMITS, ...WEBHOOK_LIMITS },
      features: FEATURES,
      signIn: this.signIn?.info,
    };
  }
}
