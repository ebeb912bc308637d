import {
  AccessDeniedError,
  DeadlineExceededError,
  EventStoreDBClient,
  NotLeaderError,
  TimeoutError,
} from '@eventstore/db-client';
import { StorageError, storageFault } from '#sql';

/** The client's own defaults let one discovery run for minutes while nodes are frozen. `gossipTimeout` is in seconds. */
const DISCOVERY_DEFAULTS = { gossipTimeout: '2', maxDiscoverAttempts: '2' };
const CONNECT_MS = 10_000;
/** A replaced client's channel stays open this long, for the calls that are still under way on it. */
const LINGER_MS = 30_000;
const UNAUTHENTICATED = 16;

/** The node has not answered in time. */
export class Silence extends Error {}

/** The parts of the client that it does not declare. */
interface Internals {
  getChannel(): Promise<{ close(): void }>;
  supports(): Promise<boolean>;
}

/** A client that finds the cluster's leader again after any sign that it has lost it. */
export class Connection {
  private client: EventStoreDBClient;
  private readonly url: string;

  constructor(url: string) {
    this.url = withDefaults(url.replace(/^(kurrentdb|kurrent|kdb)(?=[+:])/, 'esdb'));
    this.client = connect(this.url);
  }

  /** Follows one redirect to the leader, which stores nothing, and names the store and the cause in any other failure. */
  async call<T>(work: (client: EventStoreDBClient) => Promise<T>): Promise<T> {
    const { client } = this;
    const attempt = async () => (await connected(client), work(client));
    try {
      return await attempt().catch(async (error: unknown) => {
        if (!(error instanceof NotLeaderError)) throw error;
        await new Promise(setImmediate);
        return attempt();
      });
    } catch (error) {
      if (error instanceof StorageError) throw error;
      const isUndiscovered = /^Failed to discover/.test((error as Error).message);
      // A frozen or deposed leader keeps its connections open, and the client would go on using them.
      if (
        isUndiscovered ||
        [Silence, DeadlineExceededError, TimeoutError].some((kind) => error instanceof kind)
      )
        this.replace(client);
      const cause = isUndiscovered ? await this.whyUndiscovered(error) : error;
      throw new StorageError('event store', cause, adviceOn(cause));
    }
  }

  async close(): Promise<void> {
    await this.client.dispose();
  }

  private replace(old: EventStoreDBClient): void {
    if (this.client !== old) return;
    this.client = connect(this.url);
    closeLater(old);
  }

  /** Discovery hides why each node failed, so the first of them is asked directly. */
  private async whyUndiscovered(error: unknown): Promise<Error> {
    const seed = connect(this.url.replace('+discover', '').replace(/^([^?]*?),[^@/?]*(?=[/?]|$)/, '$1'));
    const page = seed.readStream('$$probe', { maxCount: 1 });
    const timer = setTimeout(() => page.destroy(new Error('it does not answer')), 2000);
    const why = await page.toArray().then(
      () => 'it knows of no leader',
      ({ message }: Error) => message,
    );
    clearTimeout(timer);
    await seed.dispose();
    closeLater(seed);
    return new Error(`${(error as Error).message} The first node: ${why}`);
  }
}

/** What an operator can do about a failure, if it is one that a setting causes. */
export function adviceOn(error: unknown): string | undefined {
  if (error instanceof AccessDeniedError) {
    return Number(error.code) === UNAUTHENTICATED
      ? 'EventStoreDB refuses the login in LEDGER_EVENT_STORE_URL'
      : "a stream's ACL denies access: the ledger's user needs $r and $w on the log's stream and on its -confirm stream";
  }
  return /certificate/i.test(String(error))
    ? "EventStoreDB's certificate is not trusted: name its CA with tlsCAFile in LEDGER_EVENT_STORE_URL"
    : undefined;
}

function connect(url: string): EventStoreDBClient {
  let client: EventStoreDBClient;
  try {
    client = EventStoreDBClient.connectionString`${url}`;
  } catch (error) {
    // The client's message about a bad URL quotes it, password and all.
    const isFile = /^Failed to load|^userCertFile/.test((error as Error).message);
    throw storageFault(
      'event store',
      isFile
        ? 'LEDGER_EVENT_STORE_URL names a tlsCAFile, userCertFile or userKeyFile that is missing'
        : 'LEDGER_EVENT_STORE_URL is not a valid esdb:// or kurrentdb:// connection string',
    );
  }
  // This selects the plain Append. The client's BatchAppend can hang, and mixes up the failures of different calls.
  internalsOf(client).supports = () => Promise.resolve(false);
  return client;
}

/** No deadline of the client's covers discovery. */
function connected(client: EventStoreDBClient): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Silence('no node has answered discovery')), CONNECT_MS);
    void internalsOf(client)
      .getChannel()
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

function closeLater(client: EventStoreDBClient): void {
  const close = () =>
    void internalsOf(client)
      .getChannel()
      .then(
        (channel) => channel.close(),
        () => undefined,
      );
  setTimeout(close, LINGER_MS).unref();
}

const internalsOf = (client: EventStoreDBClient): Internals => client as unknown as Internals;

function withDefaults(url: string): string {
  const absent = Object.entries(DISCOVERY_DEFAULTS).filter(
    ([name]) => !new RegExp(`[?&]${name}=`, 'i').test(url),
  );
  return absent.reduce(
    (text, [name, value]) => `${text}${text.includes('?') ? '&' : '?'}${name}=${value}`,
    url.trim(),
  );
}
