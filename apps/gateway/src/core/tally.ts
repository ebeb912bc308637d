import type { Logger } from 'pino';
import { cut, isOutage, PASSED_CHECKS, Refusal, type Verdict } from '#hacp';
import type { ActionCall, Receiver, RunAnswer } from '#receiver';
import type { Collectors, Sample } from '#service';

/** What enforcing would have answered. `REFUSED` has no Receipt, and `UNAVAILABLE` no verdict. */
export interface Observation {
  verdict: Verdict | 'REFUSED' | 'UNAVAILABLE';
  reasonCodes: string[];
}

type Details = Record<string, string | undefined>;

/**
 * Counts calls for the metrics and, in observe mode, logs those that would be refused. `route` is a route or tool as the
 * config names it, or `unlisted`. It is never the caller's text, since each one is a series of its own.
 */
export class Tally {
  private readonly answers = new Map<string, Sample>();
  private readonly observations = new Map<string, Sample>();

  constructor(
    private readonly receiver: Receiver,
    private readonly logger: Logger,
    collectors: Collectors,
  ) {
    const [answers, observations] = [this.answers, this.observations];
    collectors.labelled(
      'counter',
      'actions_total',
      'Calls that got a Receipt',
      ['route', 'verdict', 'outcome', 'repeated'],
      () => [...answers.values()],
    );
    collectors.labelled(
      'counter',
      'observed_total',
      'Calls in observe mode, by what enforcing would answer',
      ['route', 'verdict', 'reason'],
      () => [...observations.values()],
    );
  }

  answered(route: string, { receipt, outcome, repeated }: RunAnswer): void {
    increment(this.answers, {
      route,
      verdict: receipt.verdict,
      outcome: outcome ?? '',
      repeated: String(repeated),
    });
    if (outcome === 'UNKNOWN' && !repeated)
      this.logger.warn({ route, actionDigest: receipt.actionDigest }, 'outcome unknown');
  }

  /** `details` go to the log only. */
  observed(route: string, { verdict, reasonCodes: all }: Observation, details: Details = {}): void {
    const reasonCodes = all.filter((code) => !PASSED_CHECKS.includes(code));
    const reason = verdict === 'ALLOW' ? '' : (reasonCodes[0] ?? '');
    increment(this.observations, { route, verdict, reason: reason.replace(/:.*/s, '') });
    if (verdict === 'ALLOW') return;
    const shown = Object.entries(details).map(([name, value]) => [name, value && cut(value)] as const);
    this.logger.info({ route, verdict, reasonCodes, ...Object.fromEntries(shown) }, 'would refuse');
  }

  /** Judges a call as enforcing would, and records that. `callOf` may throw the `Refusal` that enforcing would give. Never throws. */
  async observe(
    route: string,
    callOf: () => ActionCall | Promise<ActionCall>,
    details: Details = {},
  ): Promise<void> {
    let agent: string | undefined;
    let observation: Observation;
    try {
      const call = await callOf();
      agent = call.authenticatedAgent;
      observation = await this.receiver.preview(call);
    } catch (error) {
      const isRefused = error instanceof Refusal && !isOutage(error);
      const code = error instanceof Refusal ? error.code : 'INTERNAL_ERROR';
      observation = { verdict: isRefused ? 'REFUSED' : 'UNAVAILABLE', reasonCodes: [code] };
    }
    this.observed(route, observation, { ...details, agent });
  }
}

function increment(series: Map<string, Sample>, labels: Record<string, string>): void {
  const key = Object.values(labels).join('\n');
  const sample = series.get(key);
  if (sample) sample[1]++;
  else series.set(key, [labels, 1]);
}
