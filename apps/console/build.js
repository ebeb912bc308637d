// Bundles the compiled console for browsers, into dist/console, and its verifier as one page, into dist/verifier.
import { hash } from 'node:crypto';
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { STYLE } from '#view';
import { licenceComments } from '../verifier/licences.js';

/** Every file that has gone into a bundle. */
const inputs = [];

async function bundle(name, options) {
  const { outputFiles, metafile } = await build({
    entryPoints: [`dist/apps/console/src/${name}.js`],
    bundle: true,
    minify: true,
    platform: 'browser',
    tsconfigRaw: {},
    logLevel: 'warning',
    write: false,
    metafile: true,
    ...options,
  });
  inputs.push(...Object.keys(metafile.inputs));
  return outputFiles[0].text;
}

/** The policy allows this script, this style and the workers that the script makes. Those inherit it, so nothing can connect. */
function offlinePage(script) {
  if (/<!--|<\/script/i.test(script))
    throw new Error('the script holds text that would end its element early');
  const [scriptHash, styleHash] = [script, STYLE].map((text) => `'sha256-${hash('sha256', text, 'base64')}'`);
  const policy = `default-src 'none'; script-src ${scriptHash}; style-src ${styleHash}; worker-src blob:; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>HACP Ledger verifier</title>
<style>${STYLE}</style>
</head>
<body>
<noscript>The verifier runs in the browser, so it needs JavaScript.</noscript>
<div id="app"></div>
<script>${script}</script>
</body>
</html>
`;
}

const worker = await bundle('worker');
cpSync('apps/console/public', 'dist/console', { recursive: true });
writeFileSync('dist/console/main.js', await bundle('main', { format: 'esm' }));
writeFileSync('dist/console/worker.js', worker);
writeFileSync('dist/console/style.css', STYLE);

const verifier = await bundle('offline', { define: { WORKER_SCRIPT: JSON.stringify(worker) } });
mkdirSync('dist/verifier', { recursive: true });
writeFileSync('dist/verifier/hacp-verify.html', offlinePage(`${verifier}\n${licenceComments(inputs)}\n`));
rmSync('dist/apps/console', { recursive: true });
