// Bundles the compiled console for browsers, into dist/console.
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { STYLE } from '#view';

await build({
  entryPoints: ['dist/apps/console/src/main.js', 'dist/apps/console/src/worker.js'],
  outdir: 'dist/console',
  bundle: true,
  minify: true,
  format: 'esm',
  platform: 'browser',
  tsconfigRaw: {},
  logLevel: 'warning',
});
cpSync('apps/console/public', 'dist/console', { recursive: true });
writeFileSync('dist/console/style.css', STYLE);
rmSync('dist/apps/console', { recursive: true });
