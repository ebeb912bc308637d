import type { ActionEnvelope, Decision, Mandate } from './schemas.js';

/** What an action rests on, once its signatures and chain have been checked. */
export interface Authority {
  envelope: ActionEnvelope;
  decision: Decision;
  /** Root first. */
  mandates: Mandate[];
}
