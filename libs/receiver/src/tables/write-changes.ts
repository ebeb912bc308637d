import type { Kysely } from 'kysely';
import type { Change } from '../actions/stored-action.js';
import { inLockOrder, insertItems, insertNonces, retryDeadlock, withSortKey, writeRows } from './inserts.js';
import type { Tables } from './schema.js';

/** A change whose action is ready to be written. */
export type RowChange = Omit<Change, 'to'> & Tables['hacp_actions'];

/** Writes a group of changes with one flush, and gives those that took effect. Each does so whole or not at all. */
export function writeChanges(db: Kysely<Tables>, group: RowChange[]): Promise<Set<RowChange>> {
  const rounds = inRounds(inLockOrder(group, 'digest'));
  const write = async (tx: Kysely<Tables>) => {
    const written = new Set<RowChange>();
    for (const round of rounds) for (const change of await writeRound(tx, round)) written.add(change);
    return written;
  };
  const isOneStatement =
    rounds.length === 1 && group.every(({ from, nonce, items }) => from && !nonce && !items?.length);
  return retryDeadlock(() => (isOneStatement ? write(db) : db.transaction().execute(write)));
}

/** Changes to one action or one nonce go into different rounds, so that each sees what the one before it did. */
function inRounds(changes: RowChange[]): RowChange[][] {
  const rounds: RowChange[][] = [];
  const nextRound = new Map<string, number>();
  for (const change of changes) {
    const keys = change.nonce ? [change.digest, change.nonce.digest] : [change.digest];
    const round = Math.max(...keys.map((key) => nextRound.get(key) ?? 0));
    for (const key of keys) nextRound.set(key, round + 1);
    (rounds[round] ??= []).push(change);
  }
  return rounds;
}

async function writeRound(tx: Kysely<Tables>, changes: RowChange[]): Promise<RowChange[]> {
  const nonces = changes.flatMap(({ nonce }) =>
    nonce ? [{ digest: nonce.digest, expires_at: nonce.expiresAt }] : [],
  );
  const spent = await insertNonces(tx, nonces);
  const eligible = changes.filter(({ nonce }) => !nonce || spent.has(nonce.digest));
  const inserted = await insertActions(
    tx,
    eligible.filter(({ from }) => !from),
  );
  const updated = await updateActions(
    tx,
    eligible.filter(({ from }) => from),
  );
  const isWritten = ({ digest }: RowChange) => inserted.has(digest) || updated.has(digest);

  const spentInVain = eligible.flatMap((change) =>
    change.nonce && !isWritten(change) ? [change.nonce.digest] : [],
  );
  if (spentInVain.length > 0) await tx.deleteFrom('hacp_nonces').where('digest', 'in', spentInVain).execute();
  const written = eligible.filter(isWritten);
  await insertItems(
    tx,
    written.flatMap(({ items = [] }) => withSortKey(items)),
  );
  return written;
}

const insertActions = (tx: Kysely<Tables>, changes: RowChange[]) =>
  writeRows(
    tx,
    (values) => `insert into hacp_actions (digest, verifier, state, holder, due_at, json) values ${values}
      on conflict do nothing returning digest`,
    changes.map(({ digest, verifier, state, holder, due_at, json }) => [
      digest,
      verifier,
      state,
      holder,
      due_at,
      json,
    ]),
  );

const updateActions = (tx: Kysely<Tables>, changes: RowChange[]) =>
  writeRows(
    tx,
    (
      values,
    ) => `update hacp_actions set state = v.column2, holder = v.column3, due_at = cast(v.column4 as bigint), json = v.column5
      from (values ${values}) as v where digest = v.column1 and state = v.column6 and holder = v.column7 returning digest`,
    changes.map(({ digest, state, holder, due_at, json, from }) => [
      digest,
      state,
      holder,
      due_at,
      json,
      from?.state,
      from?.holder,
    ]),
  );
