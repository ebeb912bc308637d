import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { tooLarge, type LineResult } from '#api';
import type { Line } from '#evidence';
import { Refusal } from '#hacp';
import { LIMITS } from '#rules';
import { Problems } from '#service';
import { Ledger } from '../../core/index.js';
import { Checker, incoming } from './checker.js';
import { lineResult } from './line-result.js';
import { pipeline } from './pipeline.js';

/** Answers with a result for each line, in order. A bad line stops nothing. */
export class RecordMany extends Command<AsyncIterable<LineResult[]>> {
  constructor(
    readonly lines: AsyncIterable<Line[]>,
    readonly submitter: string,
  ) {
    super();
  }
}

@CommandHandler(RecordMany)
export class RecordManyHandler implements ICommandHandler<RecordMany> {
  constructor(
    private readonly checker: Checker,
    private readonly ledger: Ledger,
    private readonly problems: Problems,
  ) {}

  execute({ lines: source, submitter }: RecordMany): Promise<AsyncIterable<LineResult[]>> {
    return Promise.resolve(pipeline(source, (lines, previous) => this.start(lines, previous, submitter)));
  }

  private async start(
    lines: Line[],
    previous: Promise<unknown>,
    submitter: string,
  ): Promise<Promise<LineResult>[]> {
    const records = lines.map(({ bytes }) => (bytes ? incoming(bytes) : tooLarge(LIMITS.recordBytes)));
    const checked = await this.checker
      .check(records, submitter)
      .catch((error: Error) => records.map(() => error));
    await previous;
    return checked.map((submission, i) => {
      const record = records[i];
      const write = submission instanceof Error ? Promise.reject(submission) : this.ledger.append(submission);
      return lineResult(
        lines[i]?.number ?? 0,
        record instanceof Refusal ? undefined : record?.value?.id,
        write,
        this.problems,
      );
    });
  }
}
