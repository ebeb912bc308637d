import { Refusal } from '#hacp';
import { HcpError } from '#hcp';

/** An `HcpError` as a `Refusal` with the same code, so that callers have one class of error to catch. Any other stays. */
export const asRefusal = (cause: unknown): unknown =>
  cause instanceof HcpError ? new Refusal(cause.code, cause.message, { cause }) : cause;

/** Runs `work`, and throws each `HcpError` as a `Refusal`. */
export function refusing<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw asRefusal(error);
  }
}
