import type { Kysely } from 'kysely';
import { padded, placeholders, run } from '#sql';
import type { ActionState, ActionStore, Change, Found, StoredAction } from '../actions/stored-action.js';
import { GroupCommit } from '../group-commit.js';
import { inLockOrder, retryDeadlock, writeRows, type NoncePurge } from './inserts.js';
import type { Tables } from './schema.js';
import { writeChanges, type RowChange } from './write-changes.js';

type Row = Tables['hacp_actions'];
type Question = [actionDigest: string, nonceDigest: string];

/** Bounds how long a purge keeps other writers waiting. */
const PURGE_ROWS = 1000;

/** `ActionStore` in SQL. Callers in one turn of the event loop share one read, and one transaction. */
export class ActionTable implements ActionStore {
  private readonly reads = new GroupCommit((questions: Question[]) => this.read(questions));
  private readonly writes = new GroupCommit((changes: RowChange[]) => writeChanges(this.db, changes));
  private readonly renewals = new GroupCommit((rows: Pick<Row, 'digest' | 'holder' | 'due_at'>[]) =>
    retryDeadlock(() =>
      writeRows(
        this.db,
        (values) => `update hacp_actions set due_at = cast(v.column3 as bigint) from (values ${values}) as v
          where digest = v.column1 and holder = v.column2 and state in ('reserving', 'running')`,
        inLockOrder(rows, 'digest').map(({ digest, holder, due_at }) => [digest, holder, due_at]),
      ),
    ),
  );

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly noncePurge: NoncePurge,
  ) {}

  async find(actionDigest: string, nonceDigest = ''): Promise<Found> {
    const { actions, nonces } = await this.reads.add([[actionDigest, nonceDigest]]);
    const row = actions.get(actionDigest);
    return { stored: row && actionOf(row), isNonceSpent: nonces.has(nonceDigest) };
  }

  async commit({ to, ...conditions }: Change): Promise<boolean> {
    const { digest, verifier, state, holder, dueAt, ...details } = to;
    const change = {
      ...conditions,
      digest,
      verifier,
      state,
      holder,
      due_at: dueAt,
      json: JSON.stringify(details),
    };
    return (await this.writes.add([change])).has(change);
  }

  async renew({ digest, holder }: StoredAction, until: number): Promise<void> {
    await this.renewals.add([{ digest, holder, due_at: until }]);
  }

  async due(verifier: string, state: ActionState, before: number, limit: number): Promise<StoredAction[]> {
    const rows = await this.db
      .selectFrom('hacp_actions')
      .selectAll()
      .where('state', '=', state)
      .where('due_at', '<', before)
      .where('verifier', '=', verifier)
      .orderBy('due_at')
      .limit(limit)
      .execute();
    return rows.map(actionOf);
  }

  async purge(now: number): Promise<boolean> {
    await this.noncePurge.runIfDue();
    // The condition is repeated outside, since Postgres checks only that part again on a row that has just changed.
    const { numAffectedRows } = await run(
      this.db,
      `delete from hacp_actions where state in ('done', 'review') and due_at < $1 and digest in
        (select digest from hacp_actions where state in ('done', 'review') and due_at < $2 limit ${PURGE_ROWS})`,
      now,
      now,
    );
    return Number(numAffectedRows) === PURGE_ROWS;
  }

  async settled(): Promise<void> {
    await Promise.all([this.reads.settled(), this.writes.settled(), this.renewals.settled()]);
  }

  /** One statement reads both tables, so it never sees a spent nonce without the action that was stored with it. */
  private async read(questions: Question[]) {
    const [actions, nonces] = [0, 1].map((i) => padded(questions.map((question) => question[i]))) as [
      unknown[],
      unknown[],
    ];
    const { rows } = await run<Row | { digest: string; state: null }>(
      this.db,
      `select digest, verifier, state, holder, due_at, json from hacp_actions where digest in ${placeholders(0, actions.length)}
        union all select digest, null, null, null, null, null from hacp_nonces
        where digest in ${placeholders(actions.length, nonces.length)}`,
      ...actions,
      ...nonces,
    );
    return {
      actions: new Map(rows.flatMap((row) => (row.state === null ? [] : [[row.digest, row] as const]))),
      nonces: new Set(rows.flatMap((row) => (row.state === null ? [row.digest] : []))),
    };
  }
}

const actionOf = ({ json, due_at: dueAt, ...columns }: Row): StoredAction =>
  ({ ...(JSON.parse(json) as object), ...columns, dueAt }) as StoredAction;
