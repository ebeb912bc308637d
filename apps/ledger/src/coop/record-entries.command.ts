import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { LineResult } from '#client';
import type { Line } from '#evidence';
import { Problems } from '../http/problem.js';
import type { Caller } from '../http/route.js';
import { lineResult } from '../ingest/line-result.js';
import { pipeline } from '../ingest/pipeline.js';
import { Sequencer } from '../log/sequencer.js';
import type { Submission } from '../log/submission.js';
import type { SessionCipher } from './cipher.js';
import { parseEntry, sealEntry, sessionDigestOf } from './seal-entry.js';
import { Sessions } from './sessions.js';

/** Answers with a result for each line, in order. A bad line stops nothing. */
export class RecordEntries extends Command<AsyncIterable<LineResult[]>> {
  constructor(
    readonly lines: AsyncIterable<Line[]>,
    readonly sessionOf: (line: number) => string,
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(RecordEntries)
export class RecordEntriesHandler implements ICommandHandler<RecordEntries> {
  constructor(
    private readonly sessions: Sessions,
    private readonly sequencer: Sequencer,
    private readonly problems: Problems,
  ) {}

  execute(command: RecordEntries): Promise<AsyncIterable<LineResult[]>> {
    return Promise.resolve(pipeline(command.lines, (lines, turn) => this.start(lines, turn, command)));
  }

  private async start(
    lines: Line[],
    turn: Promise<unknown>,
    { sessionOf, caller }: RecordEntries,
  ): Promise<Promise<LineResult>[]> {
    const ciphers = new Map<string, Promise<SessionCipher>>();
    const seal = async ({ number, bytes }: Line): Promise<Submission> => {
      const [session, entry] = [sessionOf(number), parseEntry(bytes)];
      const cipher = ciphers.get(session) ?? this.sessions.openForWriting(sessionDigestOf(session), caller);
      ciphers.set(session, cipher);
      return sealEntry(session, entry, await cipher, caller.tokenId);
    };
    const sealed = await Promise.all(lines.map((line) => seal(line).catch((error: Error) => error)));
    await turn;
    return sealed.map((submission, i) => {
      const write =
        submission instanceof Error ? Promise.reject(submission) : this.sequencer.submit(submission);
      return lineResult(
        lines[i]?.number ?? 0,
        undefined,
        write,
        this.problems,
        async ({ leaf, index, snapshot }) => ({
          digest: (leaf ?? (await snapshot.events([index]))[0]?.leaf)?.digest,
        }),
      );
    });
  }
}
