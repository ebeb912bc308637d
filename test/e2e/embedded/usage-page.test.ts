import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { serve } from '../../support/ledger.js';
import { cli, folderWithCommand, launch, tempDir } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';

const blocksIn = (text) => [...text.matchAll(/```sh\n([^]*?)```/g)].map(([, block]) => block).join('');

loadTest('the example of recording works as pasted after the first steps', async () => {
  const cwd = tempDir();
  const { url } = await serve({ LEDGER_DATA_DIR: join(cwd, 'ledger-data'), LEDGER_ADMIN_TOKEN: '' });
  const [recording] = /^## Recording$[^]*?^## /m.exec(readFileSync('docs/usage.md', 'utf8'));
  const script = blocksIn(readFileSync('docs/first-steps.md', 'utf8') + recording);
  const env = { LEDGER_URL: url, PATH: `${folderWithCommand()}:${process.env.PATH}` };
  const { stdout, stderr } = await launch('bash', ['-c', script], { cwd, env }).done;
  expect(stderr).toBe('');
  // The finding shows that the Receipt has its envelope's digest.
  expect(stdout).toMatch(/^2 records recorded[^]*^2 records recorded[^]*USD 420\.10[^]*^1 record recorded/m);
});

test('the text of a wrapped admin-token file, given as the token, is refused with the cure', async () => {
  const LEDGER_TOKEN = '-----BEGIN HACP LEDGER WRAPPED SECRET-----\ntransit/ledger';
  expect(await cli(['whoami'], { env: { LEDGER_TOKEN } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('secrets admin-token'),
  });
});
