import type {
  ActionEnvelope,
  Authority,
  MoneyValue,
  OutcomeResult,
  Policy,
  PolicyContext,
  Receipt,
} from '#hacp';

/** One request to act, from any transport. */
export interface ActionCall {
  /** Parsed JSON, not yet checked. */
  envelope: unknown;
  /** Who your own authentication says is calling. */
  authenticatedAgent: string;
  /** What the envelope's `action.target` must be. */
  target: string;
  /** The value of `HACP-Status`, for `revocation: { stapledMaxAgeMs }`. */
  status?: string | null;
  /** Takes the place of the receiver's `policy`. Unlike that, it is also asked about an action that gets REVIEW anyway. */
  policy?: Policy<PolicyContext>;
}

/** An action that may run, with its ALLOW. */
export interface Allowed extends Authority {
  receipt: Receipt;
}

/** What became of an action. `FAILED` says that it surely had no effect, and gives its share of the totals back. */
export interface OutcomeReport {
  outcome: OutcomeResult;
  /** With `SUCCEEDED`: the final amount, if it is lower than the envelope's. */
  amount?: MoneyValue;
}

/** Carries out an allowed action. `result` must be JSON. A throw counts as `UNKNOWN`. */
export type PerformAction<Result = unknown> = (
  allowed: Allowed,
) => Performed<Result> | Promise<Performed<Result>>;

export interface Performed<Result = unknown> extends OutcomeReport {
  result?: Result;
}

export interface RunAnswer<Result = unknown> {
  receipt: Receipt;
  /** Present for an ALLOW. */
  outcome?: OutcomeResult;
  /** Absent after a throw or a crash, and in a repeat if it was over `maxResultBytes`. */
  result?: Result;
  /** Whether this is the stored answer to an earlier call. Nothing ran this time. */
  repeated: boolean;
}

/** An allowed action of which nobody knows whether it had an effect. */
export interface UnsettledAction {
  actionDigest: string;
  envelope: ActionEnvelope;
  receipt: Receipt;
}
