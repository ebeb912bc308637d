import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { LineResult } from '#api';
import type { Line } from '#evidence';
import { Problems, type Caller } from '#service';
import { Ledger, type Submission } from '../../core/index.js';
import { lineResult, pipeline } from '../ingest/index.js';
import type { SessionCipher } from './cipher.js';
import { encryptEntry, parseEntry, sessionDigestOf } from './encrypt-entry.js';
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
    private readonly ledger: Ledger,
    private readonly problems: Problems,
  ) {}

  execute(command: RecordEntries): Promise<AsyncIterable<LineResult[]>> {
    return Promise.resolve(
      pipeline(command.lines, (lines, previous) => this.start(lines, previous, command)),
    );
  }

  private async start(
    lines: Line[],
    previous: Promise<unknown>,
    { sessionOf, caller }: RecordEntries,
  ): Promise<Promise<LineResult>[]> {
    const ciphers = new Map<string, Promise<SessionCipher>>();
    const encrypt = async ({ number, bytes }: Line): Promise<Submission> => {
      const [session, entry] = [sessionOf(number), parseEntry(bytes)];
      const cipher = ciphers.get(session) ?? this.sessions.openForWriting(sessionDigestOf(session), caller);
      ciphers.set(session, cipher);
      return encryptEntry(session, entry, await cipher, caller.tokenId);
    };
    const encrypted = await Promise.all(lines.map((line) => encrypt(line).catch((error: Error) => error)));
    await previous;
    return encrypted.map((submission, i) => {
      const write = submission instanceof Error ? Promise.reject(submission) : this.ledger.append(submission);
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
