import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { RevocationMirror, trustIn } from '#client';
import { verifyBundle } from '#evidence';
import { canonicalJson } from '#hacp';
import { openCheckpoint, parseTilePath, tilePath, TlogError } from '#tlog';
import { linesOf, once } from '../../support/ledger.js';
import { line } from '../../support/vectors.js';

// Seeded mutations of real inputs. Each parser must refuse by name, or arrive at what was signed.

const read = (name) => readFileSync(`test/frozen/0.1/${name}`);
const { verifierKey, checkpoint } = JSON.parse(read('ledger.json'));
const trust = trustIn(verifierKey);

const scraps = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 2 }),
  fc.constantFrom(
    '',
    '\n',
    '\n\n',
    '"',
    '{',
    '}',
    '[',
    ',',
    '0',
    '-1',
    '1e999',
    'null',
    '\\',
    'x000/',
    '.p/',
    '— ',
  ),
);
const mutationsOf = (text) =>
  fc
    .array(fc.tuple(fc.noBias(fc.nat(text.length)), fc.nat(3), scraps), { minLength: 1, maxLength: 2 })
    .map((edits) =>
      edits.reduce((now, [at, cut, scrap]) => now.slice(0, at) + scrap + now.slice(at + cut), text),
    );
const fuzz = (inputs, numRuns, check) => fc.assert(fc.asyncProperty(inputs, check), { seed: 7, numRuns });

test('checkpoints', async () => {
  const { size, root } = await openCheckpoint(checkpoint, trust.keys, trust.verify);
  await fuzz(mutationsOf(checkpoint), 3000, async (note) => {
    const result = await openCheckpoint(note, trust.keys, trust.verify).catch((error) => error);
    if (!(result instanceof TlogError)) expect(result).toMatchObject({ size, root });
  });
});

test('tile paths', () =>
  fuzz(
    fc.constantFrom('tile/0/000', 'tile/entries/x001/234.p/5', 'tile/63/x999/x999/999').chain(mutationsOf),
    5000,
    async (path) => {
      const tile = parseTilePath(path);
      if (tile)
        expect([tilePath(tile), Number.isSafeInteger(tile.n), tile.width <= 256]).toEqual([path, true, true]);
    },
  ));

test('bundles', async () => {
  const bundle = gunzipSync(read('bundle.ndjson.gz')).toString();
  const meaning = (text) =>
    canonicalJson(
      linesOf(
        text
          .replace(/^\ufeff/gm, '')
          .replace(/\n\s*\n/g, '\n')
          .trimStart(),
      ),
    );
  await fuzz(mutationsOf(bundle), 150, async (text) => {
    const report = await verifyBundle(once(Buffer.from(text)), trust);
    if (report.authentic) expect(meaning(text)).toBe(meaning(bundle));
    else expect(report.error.code).toMatch(/^[A-Z_]+$/);
  });
});

test('the feed', async () => {
  const { items, freshness } = JSON.parse(read('feed.json'));
  await fuzz(
    mutationsOf([...items, freshness].map((message) => JSON.stringify(message)).join('\n')),
    1500,
    async (text) => {
      const mirror = new RevocationMirror({
        verifierKey,
        clocks: { wall: () => Date.parse(freshness.asOf), steady: () => 0 },
      });
      for (const message of text.split('\n')) await mirror.accept(message);
      if (!mirror.closure)
        expect([
          mirror.count,
          mirror.check({ decision: line(1), mandates: [line(2), line(3)] }).status,
        ]).toEqual([items.length, 'REVOKED']);
    },
  );
});
