import { createHash } from 'node:crypto';
import {
  AccessDeniedError,
  binaryEvent,
  StreamDeletedError,
  StreamNotFoundError,
  WrongExpectedVersionError,
  type EventStoreDBClient,
  type ReadStreamOptions,
} from '@eventstore/db-client';
import { slices, storageFault } from '#sql';
import { AppendRefused, AppendTooLarge, range, type EventStore, type Head } from '../event-store.js';
import { adviceOn, Connection, Silence } from './connection.js';

/** Reading a few unwanted events costs less than another call. */
const MAX_GAP = 8;
const READS_AT_ONCE = 8;
const MAX_APPEND_BYTES = 900 * 1024;
const CHECK_STREAM_EVERY_MS = 2000;

/** Stream metadata that hides old events at once, and has the next scavenge erase them. */
const TRUNCATING = ['$maxCount', '$maxAge', '$tb'];

type Page = [revision: number, data: unknown][];

/** The event store as one EventStoreDB (KurrentDB) stream, whose revisions are the log's indexes. */
export class EsdbEventStore implements EventStore {
  /** Under the 1 MiB that servers before 25.1 allow. It drops if the server proves to allow less. */
  maxAppendBytes = MAX_APPEND_BYTES;
  warning?: string;
  /** The size limit that the warning is about. */
  private refusedOver = Infinity;
  private readonly connection: Connection;
  private checkedAt = -Infinity;

  constructor(
    url: string,
    private readonly stream: string,
    private readonly timeoutMs = 4000,
  ) {
    this.connection = new Connection(url);
  }

  /** A leader that is cut off still answers reads, from its old copy. It cannot complete a new append. */
  head(): Promise<Head> {
    return this.connection.call(async (client) => {
      const probe = binaryEvent({ type: 'confirm', data: new Uint8Array() });
      const { success } = await client.appendToStream(
        `${this.stream}-confirm`,
        probe,
        this.appendOptions('any'),
      );
      if (!success) throw new Error('the append that confirms the head was not accepted');
      const [last] = await this.readPage(client, this.stream, {
        direction: 'backwards',
        fromRevision: 'end',
        maxCount: 1,
      });
      if (!last || performance.now() > this.checkedAt + CHECK_STREAM_EVERY_MS)
        await this.checkStream(client, last !== undefined);
      return last ? { size: last[0] + 1, last: this.entryOf(last[1], last[0]) } : { size: 0 };
    });
  }

  read(indexes: readonly number[]): Promise<Uint8Array[]> {
    return this.connection.call(async (client) => {
      const wanted = new Set(indexes);
      const found = new Map<number, unknown>();
      for (const some of slices(runsOf(indexes), READS_AT_ONCE)) {
        const pages = some.map(({ first, last }) =>
          this.readPage(
            client,
            this.stream,
            { fromRevision: BigInt(first), maxCount: last - first + 1 },
            (revision) => wanted.has(revision),
          ),
        );
        for (const [revision, data] of (await Promise.all(pages)).flat()) found.set(revision, data);
      }
      return indexes.map((index) => this.entryOf(found.get(index), index));
    });
  }

  readRun(start: number, end: number, maxBytes: number): Promise<Uint8Array[]> {
    return this.connection.call(async (client) => {
      const options = { fromRevision: BigInt(start), maxCount: end - start };
      const found = new Map(await this.readPage(client, this.stream, options, () => true, maxBytes));
      return range(start, start + Math.max(1, found.size)).map((index) =>
        this.entryOf(found.get(index), index),
      );
    });
  }

  append(size: number, events: readonly Uint8Array[]): Promise<'appended' | 'conflict'> {
    const batch = events.map((data, i) => binaryEvent({ id: eventId(size + i, data), type: 'entry', data }));
    return this.connection.call(async (client) => {
      try {
        const options = this.appendOptions(size === 0 ? 'no_stream' : BigInt(size - 1));
        const { success, nextExpectedRevision } = await client.appendToStream(this.stream, batch, options);
        // With `throwOnAppendFailure=false` in the URL, a conflict comes as an answer and not as an error.
        if (!success) return 'conflict';
        // A larger event has been stored, so the server's limit has been raised.
        if (events.some(({ length }) => length > this.refusedOver))
          [this.warning, this.refusedOver, this.maxAppendBytes] = [undefined, Infinity, MAX_APPEND_BYTES];
        if (Number(nextExpectedRevision) === size + events.length - 1) return 'appended';
        const why = `the stream ${this.stream} was deleted once, and no longer counts from 0`;
        throw new AppendRefused('event store', why, why);
      } catch (error) {
        if (error instanceof WrongExpectedVersionError) return 'conflict';
        if (error instanceof AccessDeniedError || error instanceof StreamDeletedError)
          throw new AppendRefused('event store', error, adviceOn(error));
        throw this.tooLarge(error) ?? error;
      }
    });
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private appendOptions(expectedRevision: bigint | 'any' | 'no_stream') {
    return { expectedRevision, requiresLeader: true, deadline: this.timeoutMs };
  }

  /** The client knows only one of the two size errors, so both are read from the call's trailers. */
  private tooLarge(error: unknown): AppendTooLarge | undefined {
    const trailers = (
      error as { _raw?: { metadata?: { getMap(): Record<string, unknown> } } }
    )._raw?.metadata?.getMap();
    const [, setting] = /^maximum-(append(?:-event)?-size)-exceeded$/.exec(String(trailers?.exception)) ?? [];
    if (!setting) return undefined;
    const limit = Number(trailers?.[`maximum-${setting}`]);
    const advice = `EventStoreDB's --max-${setting}${limit ? ` of ${limit} bytes` : ''} is too low for some records: raise it to 1 MiB or more`;
    if (!(limit >= 1024 * 1024)) [this.warning, this.refusedOver] = [advice, limit];
    if (setting === 'append-size' && limit)
      this.maxAppendBytes = Math.min(this.maxAppendBytes, Math.floor(0.85 * limit));
    return new AppendTooLarge('event store', error, advice);
  }

  /** Refuses a stream whose history is hidden, or is going to be. */
  private async checkStream(client: EventStoreDBClient, hasEvents: boolean): Promise<void> {
    const latest = { direction: 'backwards', fromRevision: 'end', maxCount: 1 } as const;
    // An ACL may hide the metadata. Then only its effect can be seen.
    const [metadata] = await this.readPage(client, `$$${this.stream}`, latest).catch((error: unknown) => {
      if (error instanceof AccessDeniedError) return [];
      throw error;
    });
    const settings = (metadata?.[1] ?? {}) as Record<string, unknown>;
    const set = TRUNCATING.filter((name) => Number(settings[name]) > 0);
    if (set.length > 0) throw this.truncated(`has ${set.join(' and ')} in its metadata`, 'Remove that');
    if (hasEvents) {
      const [first] = await this.readPage(client, this.stream, { fromRevision: 0n, maxCount: 1 });
      if (first?.[0] !== 0)
        throw this.truncated('hides its first events', `Remove ${TRUNCATING.join(', ')} from its metadata`);
    }
    this.checkedAt = performance.now();
  }

  private truncated(how: string, cure: string): Error {
    return storageFault(
      'event store',
      `the stream ${this.stream} ${how}. ${cure} before the next scavenge, which erases hidden events. Deleting a stream sets $tb`,
    );
  }

  private entryOf(data: unknown, index: number): Uint8Array {
    if (data instanceof Uint8Array) return Buffer.from(data);
    throw new Error(
      data === undefined
        ? `event ${index} is missing: see whether the stream's metadata has ${TRUNCATING.join(', ')}`
        : `the stream ${this.stream} holds an event that is not the ledger's`,
    );
  }

  /**
   * The client ignores deadlines on reads, and a cancelled read ends as if it were complete. The time limit here is
   * for each event, so that a slow network makes a read slow and does not make it fail.
   */
  private async readPage(
    client: EventStoreDBClient,
    stream: string,
    options: ReadStreamOptions,
    isWanted: (revision: number) => boolean = () => true,
    maxBytes = Infinity,
  ): Promise<Page> {
    const page = client.readStream(stream, { ...options, requiresLeader: true });
    const timer = setTimeout(
      () => page.destroy(new Silence(`a read took over ${this.timeoutMs} ms to give its next event`)),
      this.timeoutMs,
    );
    const events: Page = [];
    let bytes = 0;
    try {
      for await (const { event } of page) {
        timer.refresh();
        if (event && isWanted(Number(event.revision))) events.push([Number(event.revision), event.data]);
        if (event?.data instanceof Uint8Array && (bytes += event.data.length) >= maxBytes) break;
      }
      return events;
    } catch (error) {
      if (error instanceof StreamNotFoundError) return [];
      throw error;
    } finally {
      clearTimeout(timer);
      // Leaving the loop early does not end the call.
      if (!page.readableEnded)
        page
          .on('error', () => undefined)
          .cancel()
          .catch(() => undefined);
    }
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
