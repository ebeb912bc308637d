import type { Entry } from '../entry.js';
import { ActionHistory, type VerifierEntry } from './action-history.js';
import type { LoggedEnvelope } from './budget-steps.js';
import type { ReviewEntry } from './envelope-reviews.js';
import { reduced } from './reduced.js';

/** An entry of an action: its envelope, a Receipt or an extension record. */
export type ActionEntry = (Entry & { kind: 'action-envelope' }) | VerifierEntry | ReviewEntry;

/** A record may be large, and a group may have any number, so the first few alone are kept whole. */
const KEPT_WHOLE = 8;

/** The entries of a bundle that are about one envelope. Its ALLOWs and extension records are judged once all are there. */
export class ActionGroup {
  envelope?: LoggedEnvelope & { selected: boolean };
  /** Whether a Receipt shows what became of the envelope. */
  isAnswered = false;
  readonly history = new ActionHistory();
  readonly waiting: { entry: VerifierEntry; selected: boolean }[] = [];
  private count = 0;

  constructor(readonly digest: string) {}

  add(whole: VerifierEntry | ReviewEntry, selected: boolean): void {
    if (whole.kind === 'receipt' && whole.record.verdict !== 'ALLOW') return this.history.add(whole);
    const entry = this.count++ < KEPT_WHOLE ? whole : reduced(whole);
    this.history.add(entry);
    if (entry.kind !== 'review') this.waiting.push({ entry, selected });
  }
}
