// Bundles the compiled verifier into one file, and lists the hashes of everything in dist/verifier.
import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';
import { licenceComments } from './licences.js';

const FOLDER = 'dist/verifier';
const SUMS = 'SHA256SUMS';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

/** The bundled CommonJS packages call `require`. They are given Node's own modules, and nothing else. */
const PRELUDE = `import { createRequire as requireFrom, isBuiltin } from 'node:module';
const require = (name) => {
  if (isBuiltin(name)) return requireFrom(import.meta.url)(name);
  throw new Error('this file does not include ' + name);
};`;

// It is not minified, so that an auditor can read what they run.
const { outputFiles, metafile } = await build({
  entryPoints: ['dist/apps/verifier/src/main.js'],
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  define: { VERSION: JSON.stringify(version) },
  banner: { js: PRELUDE },
  plugins: [
    {
      name: 'no-modules',
      setup: (bundler) =>
        bundler.onResolve({ filter: /^node:module$/ }, () => ({
          path: resolve('dist/apps/verifier/src/no-modules.js'),
        })),
    },
  ],
  // Paths in comments would otherwise lead to wherever a linked node_modules really is.
  preserveSymlinks: true,
  legalComments: 'none',
  metafile: true,
  write: false,
  tsconfigRaw: {},
  logLevel: 'warning',
});

const comment = licenceComments(Object.keys(metafile.inputs));

mkdirSync(FOLDER, { recursive: true });
writeFileSync(
  `${FOLDER}/hacp-verify.mjs`,
  `#!/usr/bin/env node\n// The offline verifier of HACP Ledger ${version}. The licences are at the end.\n${outputFiles[0].text}\n${comment}\n`,
);
const names = readdirSync(FOLDER).filter((name) => name !== SUMS);
const sums = names.sort().map((name) => `${hash('sha256', readFileSync(`${FOLDER}/${name}`))}  ${name}\n`);
writeFileSync(`${FOLDER}/${SUMS}`, sums.join(''));
rmSync('dist/apps/verifier', { recursive: true });
