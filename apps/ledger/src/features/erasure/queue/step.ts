import { slices } from '#sql';
import type { HoldTarget } from '../holds/holds-in-force.js';
import { runsOf, type Run } from '../index-runs.js';
import type { Plan } from '../plan/plan.js';

/** A new hold waits for the steps that have begun, so they are short. A chain is never split among steps. */
const ENTRIES_PER_STEP = 2000;
const CHAINS_PER_STEP = 128;
const SESSIONS_PER_STEP = 32;

/** A part of a confirmed erasure. It is stored, so it holds no id and no identity. */
export interface Step {
  reason: string;
  submitter: string;
  chains: { decision: number; targets: HoldTarget[]; entries: Run[]; violations: number }[];
  /** One that was asked for by name goes even if a Decision still rests on it. */
  sessions: { digest: string; targets: HoldTarget[]; isNamed?: true }[];
}

/** Sessions come last, so that a chain that turns out to stay keeps its own. */
export function stepsOf({ chains, sessions }: Plan, reason: string, submitter: string): Step[] {
  const empty = (): Step => ({ reason, submitter, chains: [], sessions: [] });
  const steps: Step[] = [];
  let size = 0;
  for (const { decision, targets, entries, violations } of chains) {
    let step = steps.at(-1);
    size += entries.length;
    if (!step || size > ENTRIES_PER_STEP || step.chains.length === CHAINS_PER_STEP) {
      steps.push((step = empty()));
      size = entries.length;
    }
    step.chains.push({ decision, targets, entries: runsOf(entries.map(({ index }) => index)), violations });
  }
  for (const some of slices(sessions, SESSIONS_PER_STEP))
    steps.push({ ...empty(), sessions: some.map(({ digest, targets }) => ({ digest, targets })) });
  return steps;
}
