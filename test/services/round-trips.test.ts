import pg from 'pg';
import { act, decide, mandate, receipt, story } from '../support/cast.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';

test('one write takes five round trips to Postgres, its token included', async () => {
  // With these roles nothing judges the log in the background.
  const ledger = await start({ ...(await newPlace('postgres')), LEDGER_ROLES: 'ingest,status' });
  const cast = await story();
  await ledger.load(cast);
  const token = await ledger.token(['writer']);
  const envelope = await act(cast.child, cast.sub);
  const kinds = [
    () => decide(cast.alice),
    () => mandate(cast.root, cast.agent, cast.sub),
    () => act(cast.child, cast.sub),
    () => receipt(envelope, cast.airline),
  ];

  let trips = 0;
  const { query } = pg.Client.prototype;
  pg.Client.prototype.query = function (...args) {
    trips++;
    return query.apply(this, args);
  };
  try {
    for (const make of kinds) {
      const counts = [];
      for (let i = 0; i < 9; i++) {
        const record = await make();
        trips = 0;
        expect((await ledger.post(record, token)).status).toBe(201);
        counts.push(trips);
      }
      // The median, since a new connection, the heartbeat or the search projection may add to any one write's count.
      expect(counts.sort((a, b) => a - b)[4]).toBe(5);
    }
  } finally {
    pg.Client.prototype.query = query;
  }
});
