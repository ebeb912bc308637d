import { createHash } from 'node:crypto';
import {
  AccessDeniedError,
  binaryEvent,
  EventStoreDBClient,
  isCommandError,
  MaxAppendSizeExceededError,
  NotLeaderError,
  StreamDeletedError,
  StreamNotFoundError,
  WrongExpectedVersionError,
  type Credentials,
  type ReadStreamOptions,
} from '@eventstore/db-client';
import { AppendRefused, StorageError } from '../error.js';
import type { EventStore, Head } from '../event-store.js';
import { slices } from '../sql/statements.js';

/** Reading a few unwanted events costs less than another call. */
const MAX_GAP = 8;
const READS_AT_ONCE = 8;

/** The event store as one EventStoreDB (KurrentDB) stream, whose revisions are the log's indexes. */
export class EsdbEventStore implements EventStore {
  /** Under the 1 MiB that servers before 25.1 allow. */
  readonly maxAppendBytes = 900 * 1024;
  private client: EventStoreDBClient;
  private readonly credentials: Credentials;

  constructor(
    private readonly url: string,
    private readonly stream: string,
    private readonly timeoutMs = 4000,
  ) {
    this.client = connect(url);
    // Credentials on the call select the plain Append. The client's BatchAppend can hang, and mixes up failures.
    const [, username = '', password = ''] = /:\/\/([^:/@]*):([^@]*)@/.exec(url) ?? [];
    this.credentials = { username: decodeURIComponent(username), password: decodeURIComponent(password) };
  }

  /** A leader that is cut off still answers reads, from its old copy. It cannot complete a new append. */
  head(): Promise<Head> {
    return this.call(async () => {
      const probe = binaryEvent({ type: 'confirm', data: new Uint8Array() });
      await this.client.appendToStream(`${this.stream}-confirm`, probe, this.appendOptions('any'));
      const [last] = await this.readPage({ direction: 'backwards', fromRevision: 'end', maxCount: 1 });
      return last ? { size: last[0] + 1, last: last[1] } : { size: 0 };
    });
  }

  read(indexes: readonly number[]): Promise<Uint8Array[]> {
    return this.call(async () => {
      const wanted = new Set(indexes);
      const found = new Map<number, Uint8Array>();
      for (const some of slices(runsOf(indexes), READS_AT_ONCE)) {
        const pages = some.map(({ first, last }) =>
          this.readPage({ fromRevision: BigInt(first), maxCount: last - first + 1 }),
        );
        for (const [revision, data] of (await Promise.all(pages)).flat())
          if (wanted.has(revision)) found.set(revision, data);
      }
      return indexes.map((index) => {
        const event = found.get(index);
        if (!event) throw new Error(`event ${index} is missing`);
        return event;
      });
    });
  }

  append(size: number, events: readonly Uint8Array[]): Promise<'appended' | 'conflict'> {
    const batch = events.map((data, i) => binaryEvent({ id: eventId(size + i, data), type: 'entry', data }));
    return this.call(async () => {
      try {
        const options = this.appendOptions(size === 0 ? 'no_stream' : BigInt(size - 1));
        const { nextExpectedRevision } = await this.client.appendToStream(this.stream, batch, options);
        if (Number(nextExpectedRevision) === size + events.length - 1) return 'appended';
        throw new AppendRefused(
          'event store',
          `the stream ${this.stream} was deleted once, and no longer counts from 0`,
        );
      } catch (error) {
        if (error instanceof WrongExpectedVersionError) return 'conflict';
        const refusals = [MaxAppendSizeExceededError, AccessDeniedError, StreamDeletedError];
        throw refusals.some((refusal) => error instanceof refusal)
          ? new AppendRefused('event store', error)
          : error;
      }
    });
  }

  close(): Promise<void> {
    return this.client.dispose().then(() => undefined);
  }

  private appendOptions(expectedRevision: bigint | 'any' | 'no_stream') {
    return {
      expectedRevision,
      credentials: this.credentials,
      requiresLeader: true,
      deadline: this.timeoutMs,
    };
  }

  /** The client ignores deadlines on reads, and a cancelled read ends as if it were complete. */
  private async readPage(options: ReadStreamOptions): Promise<[revision: number, data: Uint8Array][]> {
    const page = this.client.readStream(this.stream, { ...options, requiresLeader: true });
    const timer = setTimeout(
      () => page.destroy(new Error(`a read took over ${this.timeoutMs} ms`)),
      this.timeoutMs,
    );
    const events: [number, Uint8Array][] = [];
    try {
      for await (const { event } of page) {
        if (!(event?.data instanceof Uint8Array))
          throw new Error(`the stream ${this.stream} holds an event that is not the ledger's`);
        events.push([Number(event.revision), Buffer.from(event.data)]);
      }
      return events;
    } catch (error) {
      page.cancel().catch(() => undefined);
      if (error instanceof StreamNotFoundError) return [];
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Follows one redirect to the leader, which stores nothing, and names the store in any other failure. */
  private async call<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work().catch(async (error: unknown) => {
        if (!(error instanceof NotLeaderError)) throw error;
        await new Promise(setImmediate);
        return work();
      });
    } catch (error) {
      // The client keeps a failed discovery for good.
      if (!isCommandError(error as Error) && /discover/i.test(String(error))) this.client = connect(this.url);
      throw error instanceof StorageError ? error : new StorageError('event store', error);
    }
  }
}

function connect(url: string): EventStoreDBClient {
  try {
    return EventStoreDBClient.connectionString`${url}`;
  } catch {
    // The client's own message quotes the URL, password and all.
    throw new StorageError(
      'event store',
      'LEDGER_EVENT_STORE_URL is not a valid esdb:// connection string, or a file that it names is missing',
    );
  }
}

/** The server tells a repeated append by its ids alone, so an id must stand for the content too. */
function eventId(index: number, data: Uint8Array): string {
  const hex = createHash('sha256').update(`${index}\n`).update(data).digest('hex');
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}

function runsOf(indexes: readonly number[]): { first: number; last: number }[] {
  const runs: { first: number; last: number }[] = [];
  for (const index of indexes.toSorted((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run && index - run.last <= MAX_GAP) run.last = index;
    else runs.push({ first: index, last: index });
  }
  return runs;
}
