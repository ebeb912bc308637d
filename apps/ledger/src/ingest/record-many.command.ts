import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { LineResult } from '#client';
import type { Line } from '#evidence';
import { Refusal } from '#hacp';
import { LIMITS } from '#rules';
import { Problems } from '../http/problem.js';
import { Sequencer } from '../log/sequencer.js';
import { tooLarge } from '../log/submission.js';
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
    private readonly sequencer: Sequencer,
    private readonly problems: Problems,
  ) {}

  execute({ lines: source, submitter }: RecordMany): Promise<AsyncIterable<LineResult[]>> {
    return Promise.resolve(pipeline(source, (lines, turn) => this.start(lines, turn, submitter)));
  }

  private async start(
    lines: Line[],
    turn: Promise<unknown>,
    submitter: string,
  ): Promise<Promise<LineResult>[]> {
    const records = lines.map(({ bytes }) => (bytes ? incoming(bytes) : tooLarge(LIMITS.recordBytes)));
    const checked = await this.checker
      .check(records, submitter)
      .catch((error: Error) => records.map(() => error));
    await turn;
    return checked.map((submission, i) => {
      const record = records[i];
      const write =
        submission instanceof Error ? Promise.reject(submission) : this.sequencer.submit(submission);
      return lineResult(
        lines[i]?.number ?? 0,
        record instanceof Refusal ? undefined : record?.value?.id,
        write,
        this.problems,
      );
    });
  }
}
