import { Unavailable } from '#api';
import { Refusal } from '#hacp';
import { Problems } from '#service';

export class GatewayProblems extends Problems {
  /**
   * Logs what the kit or the mirror could not do. A refusal by the ledger is a failure of the gateway's here, and not of its
   * caller's. A plain `Error` is the kit's own wording, so its message is safe to log.
   */
  readonly report = (error: unknown): void => {
    const code = error instanceof Refusal ? error.code : error?.constructor === Error && 'INTERNAL_ERROR';
    this.log(code ? new Unavailable(code, (error as Error).message) : error);
  };
}
