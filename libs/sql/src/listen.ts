const RECONNECT_MS = 1000;

/**
 * Hears a Postgres channel on a connection of its own, and connects again whenever that breaks. What is sent in the
 * meantime is lost, so a listener must also poll. Gives the function that ends it.
 */
export async function listenTo(
  connectionString: string,
  channel: string,
  hear: (payload: string) => void,
): Promise<() => Promise<void>> {
  const { default: pg } = await import('pg');
  const ignore = () => undefined;
  let client: InstanceType<typeof pg.Client>;
  let timer: NodeJS.Timeout | undefined;
  let isStopped = false;

  const connect = async (): Promise<void> => {
    const settings = {
      application_name: 'hacp-ledger-listener',
      keepAlive: true,
      connectionTimeoutMillis: 4000,
    };
    const own = (client = new pg.Client({ connectionString, ...settings }));
    const retry = () => {
      if (!isStopped && client === own) timer ??= setTimeout(reconnect, RECONNECT_MS);
    };
    own.on('error', retry).on('end', retry);
    own.on('notification', ({ payload = '' }) => hear(payload));
    await own
      .connect()
      .then(() => own.query(`listen ${own.escapeIdentifier(channel)}`))
      .catch(retry);
  };
  const reconnect = () => {
    timer = undefined;
    client.end().catch(ignore);
    void connect();
  };

  await connect();
  return () => {
    isStopped = true;
    clearTimeout(timer);
    return client.end().catch(ignore);
  };
}
