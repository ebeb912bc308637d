import { Inject, Injectable } from '@nestjs/common';
import { notFound, WEBHOOK_LIMITS, type WebhookAttempt } from '#api';
import { Refusal } from '#hacp';
import { isSqlite, run } from '#sql';
import type { State, StateTables } from '#storage';
import type { Secrets } from '#webhooks';
import { StateCipher } from '../../config/kms/index.js';
import { STATE } from '../../config/state.js';
import { withAttempts, type History } from './history.js';
import type { Progress } from './progress.js';

export interface StoredWebhook {
  id: string;
  settings: { url: string; createdAt: string; secrets: Secrets };
  disabled: { reason: string; at: string } | null;
  epoch: number;
  progress: Progress;
  history: History;
}

/** What the replica that delivers has to store about one webhook. */
export interface Report extends Pick<StoredWebhook, 'id' | 'epoch' | 'progress'> {
  attempts: WebhookAttempt[];
  reasonToDisable?: string;
}

export type Enabled = Pick<StoredWebhook, 'id' | 'epoch' | 'settings'>;
type Change = (webhook: StoredWebhook) => Partial<StoredWebhook>;
type Row = StateTables['webhooks'];

/** All SQL about webhooks. */
@Injectable()
export class WebhookStore {
  constructor(
    @Inject(STATE) private readonly state: State,
    private readonly cipher: StateCipher,
  ) {}

  insert(webhook: StoredWebhook): Promise<void> {
    return this.state.transaction().execute(async (tx) => {
      // The lock makes the count hold until the commit. A SQLite transaction has the whole file to itself already.
      if (!isSqlite(this.state)) await run(tx, 'lock table webhooks in exclusive mode');
      if ((await tx.selectFrom('webhooks').select('id').execute()).length >= WEBHOOK_LIMITS.webhooks)
        throw new Refusal('TOO_MANY_WEBHOOKS', `a ledger has at most ${WEBHOOK_LIMITS.webhooks} webhooks`);
      await tx
        .insertInto('webhooks')
        .values(this.encode(webhook.id, webhook) as Row)
        .execute();
    });
  }

  /** Oldest first. */
  async all(): Promise<StoredWebhook[]> {
    const rows = await this.state.selectFrom('webhooks').selectAll().execute();
    return rows
      .map((row) => this.decode(row))
      .sort((a, b) => a.settings.createdAt.localeCompare(b.settings.createdAt));
  }

  /** It is polled, so it leaves out the large columns. */
  async enabled(): Promise<Enabled[]> {
    const text = 'select id, epoch, settings from webhooks where disabled is null';
    return (await run<Row>(this.state, text)).rows.map((row) => this.decode(row));
  }

  async find(id: string): Promise<StoredWebhook | undefined> {
    const [row] = (await run<Row>(this.state, 'select * from webhooks where id = $1', checked(id))).rows;
    return row && this.decode(row);
  }

  async get(id: string): Promise<StoredWebhook> {
    return found(await this.find(id));
  }

  async delete(id: string): Promise<void> {
    const text = 'delete from webhooks where id = $1 returning id';
    found((await run(this.state, text, checked(id))).rows[0]);
  }

  /** Gives the webhook as it is afterwards. */
  async change(id: string, change: Change): Promise<StoredWebhook> {
    return found(await this.changeIfThere(checked(id), change));
  }

  changeIfThere(id: string, change: Change): Promise<StoredWebhook | undefined> {
    return this.state.transaction().execute((tx) => this.changeIn(tx, id, change));
  }

  /** One transaction, and so one flush, for all. Progress that an operator has changed since its epoch is left alone. */
  save(reports: readonly Report[]): Promise<void> {
    return this.state.transaction().execute(async (tx) => {
      // Rows are locked in one order, so that two replicas cannot deadlock while the lease changes hands.
      for (const report of [...reports].sort((a, b) => a.id.localeCompare(b.id))) {
        const { id, progress, attempts, reasonToDisable: reason } = report;
        await this.changeIn(tx, id, ({ epoch, history, disabled }) => ({
          ...(attempts.length > 0 && { history: withAttempts(history, attempts) }),
          ...(epoch === report.epoch && {
            progress,
            disabled: disabled ?? (reason ? disabledFor(reason) : null),
          }),
        }));
      }
    });
  }

  private async changeIn(tx: State, id: string, change: Change): Promise<StoredWebhook | undefined> {
    const select = tx.selectFrom('webhooks').selectAll().where('id', '=', id);
    const row = await (isSqlite(tx) ? select : select.forUpdate()).executeTakeFirst();
    if (!row) return undefined;
    const webhook = this.decode(row);
    const changed = change(webhook);
    if (Object.keys(changed).length > 0)
      await tx.updateTable('webhooks').set(this.encode(id, changed)).where('id', '=', id).execute();
    return { ...webhook, ...changed };
  }

  private encode(id: string, webhook: Partial<StoredWebhook>): Partial<Row> {
    const row = convert(webhook, JSON.stringify) as Partial<Row>;
    return row.settings ? { ...row, settings: this.cipher.wrapSettings(id, row.settings) } : row;
  }

  private decode(row: Row): StoredWebhook {
    const settings = this.cipher.unwrapSettings(row.id, row.settings);
    return convert({ ...row, settings }, JSON.parse) as StoredWebhook;
  }
}

export const disabledFor = (reason: string): StoredWebhook['disabled'] => ({
  reason,
  at: new Date().toISOString(),
});

/** Disables every webhook that is enabled. */
export async function disableWebhooks(state: State, reason: string): Promise<void> {
  await run(
    state,
    'update webhooks set disabled = $1 where disabled is null',
    JSON.stringify(disabledFor(reason)),
  );
}

const JSON_COLUMNS = ['settings', 'disabled', 'progress', 'history'];

function convert(from: object, convertJson: (value: never) => unknown): unknown {
  const entries = Object.entries(from as Record<string, unknown>);
  return Object.fromEntries(
    entries.map(([column, value]) => [
      column,
      value !== null && JSON_COLUMNS.includes(column) ? convertJson(value as never) : value,
    ]),
  );
}

/** Postgres refuses some characters in text, and no id holds any of them. */
const checked = (id: string): string => found(/^\w+$/.test(id) ? id : undefined);

function found<T>(value: T | undefined): T {
  if (value === undefined) throw notFound('the webhook');
  return value;
}
