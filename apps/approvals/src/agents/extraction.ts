import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import { z } from 'zod';
import { Unavailable } from '#api';
import { APPROVAL_LIMITS, ClaimedSource, type CheckedSource, type ProposalRequest } from '#approvals';
import { checkSources, type Extractor } from '#extract';
import { checkAs, digestOfBytes, parseJson, withoutUndefined } from '#hacp';
import { Terms } from '#rules';
import { withDeadline } from '#scheduling';
import { CallerLimit, ConcurrencyLimit, LOGGER } from '#service';
import { EXTRACTOR } from '../extractor.js';
import { checkTerms } from '../lifecycle/index.js';
import { SETTINGS, type Settings } from '../settings.js';

/** Less than a client waits for an answer. */
const EXTRACTOR_MS = 12_000;

const Extracted = z.looseObject({
  constraints: Terms.shape.constraints,
  fieldSources: z.array(ClaimedSource).max(APPROVAL_LIMITS.fieldSources),
});

const isOfConstraints = (path: string): boolean => `${path}/`.startsWith('/constraints/');

/** Turns a proposal into the terms that the person is shown, and says where each value comes from. */
@Injectable()
export class Extraction {
  private readonly running = new ConcurrencyLimit(64, 'extractions');
  private readonly own = new CallerLimit(32, 'extractions');

  constructor(
    @Inject(EXTRACTOR) private readonly extractor: Extractor,
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  async termsOf(
    agent: string,
    body: ProposalRequest,
  ): Promise<{ terms: Terms; fieldSources: CheckedSource[] }> {
    const { principal, intent, supersedes, communication, fieldSources: own = [] } = body;
    const extracted = body.constraints
      ? undefined
      : await this.own.hold(agent, () => this.running.hold(() => this.extract(body)));
    const constraints = body.constraints ?? extracted?.constraints ?? {};
    const mandate = { maxDelegationDepth: 0, ...body.mandate, subject: agent };
    const terms = withoutUndefined({ principal, intent, constraints, supersedes, mandate }) as Terms;
    await checkTerms(terms);

    const guessedBy = (path: string) => (extracted && isOfConstraints(path) ? 'extractor' : 'agent');
    const claimed = [
      ...own.filter(({ path }) => guessedBy(path) === 'agent'),
      ...(extracted?.fieldSources ?? []).filter(({ path }) => guessedBy(path) === 'extractor'),
    ];
    const { timeZone } = this.settings;
    return { terms, fieldSources: checkSources({ communication, terms, claimed, guessedBy, timeZone }) };
  }

  /** A failure refuses the proposal, since going on with no constraints would ask for more than the person said. */
  private async extract({ communication, principal }: ProposalRequest): Promise<z.infer<typeof Extracted>> {
    const digest = digestOfBytes(communication);
    const evidence = { digest, disclosure: 'DIGEST_ONLY', mediaType: 'text/plain' } as const;
    try {
      const input = { communication, principal: structuredClone(principal), evidence };
      const output = await withDeadline(
        Promise.resolve(this.extractor.extract(input)),
        EXTRACTOR_MS,
        'the extractor',
      );
      return checkAs(Extracted, parseJson(JSON.stringify(output)), 'EXTRACTOR_FAILED');
    } catch (error) {
      this.logger.error({ error }, 'the extractor failed');
      throw new Unavailable(
        'EXTRACTOR_FAILED',
        'the extractor failed: try again, or give the constraints yourself',
      );
    }
  }
}
