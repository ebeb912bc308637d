import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openApi } from '../../support/gateway.js';
import { ADMIN, serve } from '../../support/ledger.js';
import { cli, folderWithCommand, launch, ROOT, tempDir } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';

const DOCUMENT = join(ROOT, 'test/support/shop.openapi.yaml');

test('init writes a config and a key, says what is next, and overwrites nothing', async () => {
  const cwd = tempDir();
  const init = (...args) => cli(['gateway', 'init', '--openapi', DOCUMENT, ...args], { cwd });
  const contents = () =>
    Object.fromEntries(readdirSync(cwd).map((name) => [name, readFileSync(join(cwd, name), 'utf8')]));
  const { stdout } = await init('--audience', 'https://shop.example');
  expect(stdout).toContain('hacp-ledger keys add gateway.pub.json --audience https://shop.example\n');
  const written = contents();
  expect(Object.keys(written)).toEqual(['gateway.key.json', 'gateway.pub.json', 'gateway.yaml']);
  expect(JSON.parse(written['gateway.pub.json']).controller).toBe('did:web:shop.example');
  expect(statSync(join(cwd, 'gateway.key.json')).mode & 0o777).toBe(0o600);

  const refusals = await Promise.all([init(), init('--config', 'gateway.yml')]);
  expect(refusals).toMatchObject([
    { code: 2, stderr: expect.stringContaining('gateway.yaml exists') },
    { code: 2, stderr: expect.stringContaining('gateway.key.json exists') },
  ]);
  expect(contents()).toEqual(written);
});

loadTest("the manual's path to a first call works as pasted", async () => {
  const [ledger, api, spare, cwd] = [await serve(), await openApi(), await openApi(), folderWithCommand()];
  spare.close();
  const manual = readFileSync('docs/gateway.md', 'utf8').replaceAll('http://127.0.0.1:9000', api.url);
  const [init, routes, ...steps] = [...manual.matchAll(/```\w+\n([^]*?)```/g)]
    .slice(0, 4)
    .map(([, block]) => block);
  const bash = (...lines) => {
    const env = {
      LEDGER_URL: ledger.url,
      LEDGER_TOKEN: ADMIN,
      LEDGER_GATEWAY_PORT: new URL(spare.url).port,
      PATH: `${cwd}:${process.env.PATH}`,
    };
    return launch('bash', ['-ec', lines.join('\n').replaceAll('http://127.0.0.1:8472', spare.url)], {
      cwd,
      env,
    }).done;
  };
  copyFileSync(DOCUMENT, join(cwd, 'openapi.yaml'));

  expect(await bash(init.trimEnd() + ` --audience ${spare.url}`)).toMatchObject({ code: 0 });
  const config = join(cwd, 'gateway.yaml');
  writeFileSync(config, readFileSync(config, 'utf8').replace(/^routes:\n/m, routes));
  const { stdout, stderr } = await bash("trap 'kill $!' EXIT", ...steps);
  expect(stdout + stderr).toMatch(/"verdict":"ALLOW".*"result":\{"order":1\}/);
  expect(api.requests).toMatchObject([{ url: '/orders' }]);
});
