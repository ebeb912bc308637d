// Bundles the compiled web inbox for browsers, into dist/inbox.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { licenceComments } from '../verifier/licences.js';

/** A lib builds its schemas as it loads, so esbuild would keep all its files unless told that loading one changes nothing. */
const dropUnusedFiles = {
  name: 'drop-unused-files',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\/.*\.js$/ }, ({ path, resolveDir }) =>
      /dist[\\/]libs[\\/]/.test(resolveDir)
        ? { path: join(resolveDir, path), sideEffects: false }
        : undefined,
    );
  },
};

/** `import { z }` keeps all of zod, with its messages in every language. `import * as z` keeps what is used. */
const dropUnusedZod = {
  name: 'drop-unused-zod',
  setup({ onLoad }) {
    onLoad({ filter: /dist[\\/](libs|apps)[\\/].*\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(/^import \{ z \} from/m, 'import * as z from'),
    }));
  },
};

const { metafile } = await build({
  entryPoints: { main: 'dist/apps/inbox/src/main.js', style: 'apps/inbox/style/index.css' },
  outdir: 'dist/inbox',
  bundle: true,
  minify: true,
  format: 'esm',
  platform: 'browser',
  tsconfigRaw: {},
  logLevel: 'warning',
  metafile: true,
  plugins: [dropUnusedFiles, dropUnusedZod],
});
cpSync('apps/inbox/public', 'dist/inbox', { recursive: true });
writeFileSync('dist/inbox/licences.txt', licenceComments(Object.keys(metafile.inputs)));
rmSync('dist/apps/inbox', { recursive: true });
