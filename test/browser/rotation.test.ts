import { keyPair } from '#key-pair';
import { parseVerifierKey } from '#tlog';
import { story } from '../support/cast.js';
import { signed } from '../support/forge.js';
import { ADMIN, serve } from '../support/ledger.js';
import { cli, tempFile } from '../support/processes.js';
import { loadTest } from '../support/quick.js';
import { keysIn, pemOf } from '../support/rotation.js';
import { signIn, textOf, verifyIn, visit } from './driver.js';

loadTest('the console follows a rotation from its pin, and refuses the old key in a later tab', async () => {
  const ledger = await serve();
  const [{ sign }] = keysIn(ledger.env.LEDGER_DATA_DIR);
  await ledger.load(await story());
  const [old, overview] = [await ledger.bundle(), (await ledger.http('/v1/overview')).json];
  for (const args of [['--new-key', tempFile(pemOf(keyPair()))], ['--finish']])
    expect(await cli(['rotate-key', ...args], { env: ledger.env })).toMatchObject({ code: 0 });

  const page = await signIn(ledger, '', ADMIN, ledger.verifierKey);
  expect(await textOf(page, 'Log size')).toContain('or one that it has handed over to');
  await visit(page, '#/verify', 'Drop them here');
  await verifyIn(page, { 'old.ndjson': old, 'new.ndjson': await ledger.bundle() }, ledger.verifierKey);
  expect(await textOf(page, 'followed from your key')).toContain('it has since handed over to');

  const freshness = await signed(overview.freshness, { key: parseVerifierKey(ledger.verifierKey), sign });
  await page.context().route('**/log/rotations', (route) => route.fulfill({ json: { rotations: [] } }));
  await page
    .context()
    .route('**/v1/overview', (route) => route.fulfill({ json: { ...overview, freshness } }));
  const later = await signIn(ledger, '', ADMIN, ledger.verifierKey);
  expect(await textOf(later, 'a key that ended')).not.toContain('Log size');
});
