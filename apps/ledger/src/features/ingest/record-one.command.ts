import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Refusal } from '#hacp';
import { coalesce } from '#scheduling';
import { ConcurrencyLimit, HttpRefusal } from '#service';
import { acknowledge, Ledger, type Written } from '../../core/index.js';
import { Checker, incoming, isRevocation, type Incoming } from './checker.js';
import { CHECKED_TOGETHER, MIN_WEIGHT, shortAnswer } from './single-write.js';
import { VOID_REVOCATION } from './void-revocation.js';

export class RecordOne extends Command<Written> {
  constructor(
    readonly bytes: Uint8Array,
    readonly submitter: string,
  ) {
    super();
  }
}

@CommandHandler(RecordOne)
export class RecordOneHandler implements ICommandHandler<RecordOne> {
  private readonly ordinary = new ConcurrencyLimit(2048 * MIN_WEIGHT, 'writes');
  /** Room of their own, so that a flood of Receipts cannot keep a revocation out. */
  private readonly revocations = new ConcurrencyLimit(1024 * MIN_WEIGHT, 'revocations');

  private readonly checkOrdinary = this.checking({ urgent: false });
  private readonly checkUrgent = this.checking({ urgent: true });

  constructor(
    private readonly checker: Checker,
    private readonly ledger: Ledger,
  ) {}

  execute({ bytes, submitter }: RecordOne): Promise<Written> {
    const given = incoming(bytes);
    const urgent = isRevocation(given);
    const write = async (): Promise<Written> => {
      const submission = await (urgent ? this.checkUrgent : this.checkOrdinary)(submitter, given);
      if (submission instanceof Refusal) throw submission;
      const appended = await this.ledger.append(submission, { urgent });
      if (appended instanceof Refusal) throw appended;

      const written = shortAnswer(submission, await acknowledge(submission, appended));
      if (written.answer.standing === 'void')
        throw new HttpRefusal(VOID_REVOCATION.code, VOID_REVOCATION.detail, written.answer);
      return written;
    };
    return (urgent ? this.revocations : this.ordinary).hold(write, Math.max(MIN_WEIGHT, bytes.length));
  }

  /** A worker takes few tasks in each iteration of the event loop, so one task for each write would starve them under load. */
  private checking(options: { urgent: boolean }) {
    return coalesce(
      (records: (Incoming | Refusal)[], submitter) => this.checker.check(records, submitter, options),
      { max: CHECKED_TOGETHER },
    );
  }
}
