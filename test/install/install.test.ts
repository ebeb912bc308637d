import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { launch, ROOT, tempDir } from '../support/processes.js';

async function run(command, args, cwd) {
  const { code, stdout, stderr } = await launch(command, args, { cwd }).done;
  expect({ code, stderr: code === 0 ? '' : stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

async function tarball() {
  const folder = tempDir();
  return join(
    folder,
    (await run('npm', ['pack', '--silent', '--pack-destination', folder], ROOT)).trim().split('\n').at(-1),
  );
}

test.each([
  ['a tarball', tarball],
  ['the last commit, by git URL', () => `git+${pathToFileURL(ROOT)}`],
])(
  'installed from %s, the command and the libraries work',
  async (_, source) => {
    const project = tempDir();
    writeFileSync(join(project, 'package.json'), '{"private":true}');
    await run('npm', ['install', await source()], project);
    const bin = join(project, 'node_modules/.bin/hacp-ledger');
    expect(await run(bin, ['demo'], project)).toContain('NOT AUTHENTIC');

    const [, url] = await launch(bin, ['serve', '--port', '0'], { cwd: project }).printed(
      /listening on (\S+)\n/,
    );
    for (const path of ['/readyz', '/docs', '/openapi.json'])
      expect((await fetch(url + path)).status).toBe(200);

    const importAll = `for (const path of Object.keys(require('hacp-ledger/package.json').exports)) if (!path.endsWith('.json')) import('hacp-ledger' + path.slice(1))`;
    await run(process.execPath, ['-e', importAll], project);
  },
  900_000,
);
