import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { erasureCast, leftIn, reason, served } from '../../support/erasure-cast.js';
import { start } from '../../support/in-process.js';
import { ADMIN, linesOf, newPlace } from '../../support/ledger.js';
import { cli, ROOT, tempDir } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';
import { inTerminal } from '../../support/terminal.js';

const ledger = await start(await newPlace());
const { person, chain } = await erasureCast(ledger);
const erase = (...args) => ledger.cli(['erase', '--reason', reason, ...args]);

test('erase needs --yes or a terminal, says what went and what stayed, and exits 3 if something did', async () => {
  const principal = await person();
  const [ended, live] = [await chain({ principal, cites: true }), await chain({ principal, live: true })];
  expect(await erase('--principal', principal.id)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--yes'),
  });
  const dry = await erase('--principal', principal.id, '--dry-run', '--yes');
  expect(dry.stdout).toMatch(/Would erase 5 entries \(.*1 decision.*\) and 1 Co-Op session\./);
  expect(await served(ledger, ended.records)).toEqual(ended.records);

  const done = await erase('--principal', principal.id, '--yes', '--plan', /Plan: (\S+)/.exec(dry.stdout)[1]);
  expect(done).toMatchObject({ code: 3, stdout: expect.stringContaining('Erased 5 entries') });
  expect(done.stdout).toMatch(new RegExp(`${live.decision.id} +LIVE`));
  expect(await served(ledger, [...ended.records, ...live.records])).toEqual(live.records);
});

loadTest('at a terminal it erases what it showed, and only for the word erase', async () => {
  const { decision, records } = await chain();
  const asked = () =>
    inTerminal(
      ['erase', '--decision', decision.id, '--reason', reason, '--url', ledger.url, '--token', ADMIN],
      { typedAhead: 'erase\r' },
    );
  for (const [typed, code, left] of [
    ['y', 1, records],
    ['erase', 0, []],
  ]) {
    const terminal = asked();
    expect(await terminal.at('Type erase to go on: ', typed)).toContain('Would erase 5 entries');
    expect([(await terminal.done).code, await served(ledger, records)]).toEqual([code, left]);
  }
});

loadTest('hold adds, lists and releases, and a reason cannot write to the terminal', async () => {
  const { decision } = await chain();
  const added = await ledger.cli(['hold', 'add', '--decision', decision.id, '--reason', 'Case\x1b[2J 9']);
  const [id] = /hold_\w+/.exec(added.stdout);
  const refused = await erase('--decision', decision.id, '--yes');
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${id}: Case\\u001b[2J 9 (UNDER_HOLD)`),
  });
  expect((await ledger.cli(['hold', 'add', '--principal', 'typo', '--reason', 'x'])).stderr).toContain(
    'check the id',
  );
  expect(await ledger.cli(['hold', 'release', id, '--reason', 'Settled'])).toMatchObject({ code: 0 });
  expect((await ledger.cli(['hold', 'list'])).stdout).not.toContain(id);
  expect((await ledger.cli(['hold', 'list', '--released'])).stdout).toMatch(
    /placed .* admin +Case\\u001b.*\n +released .* Settled/,
  );
});

test('what the first release stored is erased from its files, and its checkpoint still holds', async () => {
  const frozen = join(ROOT, 'test/frozen/0.1');
  const place = { LEDGER_DATA_DIR: join(tempDir(), 'data') };
  cpSync(join(frozen, 'data'), place.LEDGER_DATA_DIR, { recursive: true });
  const old = await start(place);
  const bodies = linesOf(await old.bundle()).flatMap(({ body }) => (body?.record.type ? body.record : []));
  const signatures = bodies.map((record) => (record.proof ?? record.attestation.proof).proofValue);
  const texts = [...signatures, ...bodies.flatMap(({ intent }) => intent?.statement.split('\n')[0] ?? [])];
  expect(await leftIn(place, texts)).toEqual(texts);

  const report = await old.client.erasures.erase({ before: new Date().toISOString(), reason });
  expect(report).toMatchObject({ state: 'finished', entries: bodies.length, kept: [] });
  expect(await leftIn(place, texts)).toEqual([]);
  const { checkpoint } = JSON.parse(readFileSync(join(frozen, 'ledger.json'), 'utf8'));
  expect(await old.verify(await old.bundle(), { wholeLog: true, since: checkpoint })).toMatchObject({
    authentic: true,
  });
  await old.close();
  expect(await cli(['fsck'], { env: place })).toMatchObject({ code: 0 });
});
