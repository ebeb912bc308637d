import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { digestOf, signedDigestOf } from '#hacp';
import { backup, fsck, loadConfig, rebuild, restore } from '#ledger';
import { range } from '#storage';
import { withoutBody } from '../../../apps/ledger/src/core/format/erased.js';
import { decodeEvent, decodeHeader, withHeader } from '../../../apps/ledger/src/core/format/event.js';
import { submissionOf } from '../../../apps/ledger/src/core/index.js';
import { Batch } from '../../../apps/ledger/src/core/sequence/batch.js';
import { SqlEventStore } from '../../../libs/storage/src/sql/sql-event-store.js';
import { act, fromNow, receipt, revoke, story } from '../../support/cast.js';
import { openLog } from '../../support/core-log.js';
import { newStream } from '../../support/esdb-server.js';
import { cli, ROOT, tempDir } from '../../support/processes.js';
import { tracesIn } from '../../support/stored-bytes.js';
import { line } from '../../support/vectors.js';

const SECRET = 'To the clinic in Zermatt.';
const traces = (folder) => tracesIn(folder, undefined, [SECRET]);

/** Two revoked chains, of which `gone` is to be erased. */
async function twoChains(place = { LEDGER_DATA_DIR: tempDir() }) {
  const log = await openLog(place);
  const [gone, kept] = [await story({ intent: { type: 'flight.book', statement: SECRET } }), await story()];
  await log.given(...gone.parties, ...kept.parties);
  await log.given(...gone.chain, ...kept.chain);
  const envelope = await act(gone.child, gone.sub, { note: SECRET });
  await log.reserve(envelope, gone.airline);
  await log.given(await receipt(envelope, gone.airline));
  const [erasedRevocation] = await log.given(await revoke(gone.decision, gone.alice));
  const [keptRevocation] = await log.given(await revoke(kept.decision, kept.alice));
  return { place, log, gone, kept, erasedRevocation, keptRevocation };
}

async function expectErased(place, { gone, kept }) {
  const log = await openLog(place);
  expect(await log.statuses(gone.child, kept.child)).toEqual(['REVOKED', 'REVOKED']);
  await expect(log.send(gone.decision)).rejects.toMatchObject({ code: 'ERASED' });
  await log.close();
  await fsck(log.config);
  expect(await traces(place.LEDGER_DATA_DIR)).toEqual([]);
}

describe('whoever edits the event store', () => {
  let made, erasure, trees;
  beforeAll(async () => {
    made = await twoChains();
    [erasure] = await made.log.erase(made.gone.decision);
    await made.log.complete();
    trees = (await made.log.ledger.readSigned()).progress.trees;
    await made.log.close();
  });

  /** A copy of the stores, in which `edit` has changed or added events. */
  function edited(edit) {
    const folder = tempDir();
    cpSync(made.place.LEDGER_DATA_DIR, folder, { recursive: true });
    const db = new Sqlite(join(folder, 'events.db'));
    const events = db.prepare('select data from events order by revision').pluck().all();
    edit(events);
    for (const [index, data] of events.entries())
      db.prepare('replace into events values (?, ?)').run(index, data);
    db.close();
    return folder;
  }

  /** Appends an erasure of the revocation that was kept, in the ledger's own format. */
  function forgeErasure(events, feed) {
    const { entry, header } = decodeEvent(events[made.keptRevocation], made.keptRevocation);
    const named = {
      index: entry.index,
      kind: entry.kind,
      id: digestOf(entry.record.id),
      digest: digestOf(entry.record),
    };
    const entries = [{ ...named, feedItem: digestOf({ ...header.feed, ...feed }) }];
    const record = { ...erasure.record, decisions: [{ ...erasure.record.decisions[0], entries }] };
    const batch = new Batch(trees, new Date().toISOString());
    batch.add(submissionOf({ kind: 'erasure', record }, 'thief'));
    return events.push(...batch.events()) - 1;
  }

  const blank = (events, index, by) => (events[index] = withoutBody(events[index], index, by));
  const withFeed = (events, index, change) => {
    const { feed, ...header } = decodeHeader(events[index], index);
    events[index] = withHeader(events[index], change ? { ...header, feed: { ...feed, ...change } } : header);
  };

  test.each([
    [
      'blanks a body that the erasure does not name',
      (events) => blank(events, made.keptRevocation, erasure.index),
      'no erasure names it',
    ],
    [
      'blanks a body, and points past the end of the log',
      (events) => blank(events, made.keptRevocation, made.keptRevocation + 1000),
      'no checkpoint',
    ],
    [
      'blanks a body, and points nowhere',
      (events) => blank(events, made.keptRevocation, undefined),
      'no erasure names it',
    ],
    [
      'blanks a body under an erasure of their own',
      (events) => blank(events, made.keptRevocation, forgeErasure(events)),
      'no checkpoint',
    ],
    [
      'appends an erasure that misstates a feed item',
      (events) => forgeErasure(events, { objectRef: 'other' }),
      'does not describe',
    ],
    [
      'changes the feed item of an erased revocation',
      (events) => withFeed(events, made.erasedRevocation, { objectRef: 'other' }),
      'does not match its erasure',
    ],
    [
      'drops the feed item of an erased revocation',
      (events) => withFeed(events, made.erasedRevocation),
      'does not match its erasure',
    ],
  ])('and %s is caught, and gets nothing signed', async (_, edit, why) => {
    const place = { LEDGER_DATA_DIR: edited(edit) };
    const failure = { code: 'EVENT_CORRUPT', message: expect.stringContaining(why) };
    await expect(fsck(loadConfig(place))).rejects.toMatchObject(failure);
    await expect(openLog(place)).rejects.toMatchObject({ code: 'EVENT_CORRUPT' });
    await expect(rebuild(loadConfig(place))).rejects.toMatchObject(failure);
    await expect(openLog(place)).rejects.toMatchObject(failure);
    const state = new Sqlite(join(place.LEDGER_DATA_DIR, 'state.db'));
    expect(state.prepare('select max(size) from checkpoints').pluck().get()).toBe(erasure.index + 1);
    state.close();
  });

  test('or the read models, to hide an entry or to show an erased one, is caught by fsck', async () => {
    for (const change of [
      `erasure = ${erasure.index} where idx = ${made.keptRevocation}`,
      'erasure = null',
    ]) {
      const dataDir = edited(() => undefined);
      new Sqlite(join(dataDir, 'read-models.db')).exec(`update entries set ${change}`).close();
      await expect(fsck(loadConfig({ LEDGER_DATA_DIR: dataDir }))).rejects.toMatchObject({
        code: 'READ_MODELS_DAMAGED',
      });
    }
  });
});

test('read models from before an erasure catch up with a store that is overwritten', async () => {
  const place = { LEDGER_DATA_DIR: tempDir() };
  const [file, older] = [join(place.LEDGER_DATA_DIR, 'read-models.db'), join(tempDir(), 'older.db')];
  await (await openLog(place)).close();
  cpSync(file, older);
  const made = await twoChains(place);
  await made.log.erase(made.gone.decision);
  await made.log.complete();
  await made.log.close();
  rmSync(file);
  cpSync(older, file);
  await expectErased(place, made);
});

test.each(['before', 'during'])(
  'a backup holds no body that was erased %s it, even if its source does',
  async (when) => {
    const made = await twoChains();
    const folder = join(tempDir(), 'backup');
    const erase = () => made.log.erase(made.gone.decision);
    const { readRun } = SqlEventStore.prototype;
    if (when === 'before') await erase();
    else
      SqlEventStore.prototype.readRun = function (...args) {
        SqlEventStore.prototype.readRun = readRun;
        return readRun.apply(this, args).finally(erase);
      };
    await backup(made.log.config, folder);
    expect(await traces(made.place.LEDGER_DATA_DIR)).toEqual([SECRET]);
    expect(await traces(folder)).toEqual([]);

    const { note } = (await made.log.ledger.readSigned()).checkpoint;
    for (const options of [
      { checkpoints: [{ holder: 'a mirror', note }] },
      { newOrigin: 'successor.example/log' },
    ]) {
      const place = { LEDGER_DATA_DIR: tempDir() };
      await restore(loadConfig(place), folder, options);
      await expectErased(place, made);
    }
  },
);

test('on EventStoreDB a body is not served, and migrate-store into a new stream removes it', async () => {
  const from = await newStream();
  const to = { ...from, eventStream: `${from.eventStream}-2` };
  const dataDir = tempDir();
  const placeOf = ({ eventStoreUrl, eventStream }) => ({
    LEDGER_DATA_DIR: dataDir,
    LEDGER_EVENT_STORE_URL: eventStoreUrl,
    LEDGER_EVENT_STREAM: eventStream,
  });
  const holdsSecret = async ({ stores: { events } }) =>
    Buffer.concat(await events.read(range(0, (await events.head()).size))).includes(SECRET);
  const made = await twoChains(placeOf(from));
  await made.log.erase(made.gone.decision);
  expect(await made.log.complete()).toMatchObject({ needsMigration: true });
  expect(await holdsSecret(made.log)).toBe(true);
  await made.log.close();
  await rebuild(made.log.config);
  await expectErased(placeOf(from), made);

  const move = (stream) => cli(['migrate-store', '--to-stream', stream], { env: placeOf(from) });
  expect(await move(from.eventStream)).toMatchObject({ code: 2, stderr: expect.stringContaining('already') });
  expect(await move(to.eventStream)).toMatchObject({ code: 0 });
  const moved = await openLog(placeOf(to));
  expect(await moved.complete()).toMatchObject({ needsMigration: false });
  expect(await holdsSecret(moved)).toBe(false);
  await expectErased(placeOf(to), made);
});

test('in the files of the first release, which never had secure_delete, no copy is left', async () => {
  const place = { LEDGER_DATA_DIR: tempDir() };
  cpSync(join(ROOT, 'test/frozen/0.1/data'), place.LEDGER_DATA_DIR, { recursive: true });
  const log = await openLog(place);
  const [decision, root] = [line(1), line(2)];
  await log.given({
    kind: 'party-revocation',
    record: { party: decision.principal.id, reason: 'Left.', effectiveAt: fromNow(0) },
  });
  const needles = [
    decision.intent.statement,
    decision.attestation.proof.proofValue,
    root.proof.proofValue,
    signedDigestOf(root),
  ];
  expect(await tracesIn(place.LEDGER_DATA_DIR, undefined, needles)).toEqual(needles);
  await log.erase(decision);
  await log.complete();
  expect(await tracesIn(place.LEDGER_DATA_DIR, undefined, needles)).toEqual([]);
  expect(await log.statuses(decision, root)).toEqual(['REVOKED', 'REVOKED']);
  await fsck(log.config);
});
