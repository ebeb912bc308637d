import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { story } from '../support/cast.js';
import { signer as a, textOf } from '../support/forge.js';
import { ROOT, tempFile } from '../support/processes.js';
import { both, newSigner, RotatingLog, signedAgain } from '../support/rotating-log.js';
import { verifyInPython } from './python.js';

const [b, thief] = [newSigner(), newSigner()];
const { parties, chain } = await story();
const log = new RotatingLog().add(...parties, ...chain);
const before = await log.bundle();
const handover = await log.handOver(b);
const during = await log.bundle();
await log.end();
const after = await log.bundle();

const rival = Object.assign(new RotatingLog(), { start: log.start }).add(...parties, ...chain);
await rival.handOver(thief);

async function verify(bundle, by, pin) {
  const status = bundle.lines.find(({ type }) => type === 'status');
  const files = [
    await textOf(bundle, by),
    JSON.stringify(status),
    JSON.stringify({ rotations: log.rotations }),
  ];
  const { stdout, stderr } = await verifyInPython(pin.key.text, ...files.map((text) => tempFile(text)));
  return stdout + stderr;
}

test.each([
  ['an old bundle with the old pin', before, a, a, 'accepted'],
  ['one of the overlap with the new pin', during, both(a, b), b, 'accepted'],
  ['a later one with the old pin', after, b, a, `followed to ${b.key.text}`],
  ['an old bundle with the new pin', before, a, b, 'no key that follows from the pin'],
  ['a later log under the old key', await signedAgain(after, a), a, a, 'had ended'],
  [
    'an old log with a later date',
    await signedAgain(before, a, { asOf: after.about.asOf }),
    a,
    a,
    'had ended',
  ],
  ["the old key's statement under both keys' checkpoint", during, a, a, 'by another key'],
  ['a rival handover', await rival.bundle(), rival.signer, a, 'forked'],
  [
    'a logged end that is left out',
    await signedAgain(after, b, { rotations: [handover] }),
    b,
    a,
    'other rotations',
  ],
])('the Python verifier, knowing the end, and given %s', async (_, bundle, by, pin, expected) => {
  expect(await verify(bundle, by, pin)).toContain(expected);
});

test('it follows the vector from the old key', async () => {
  const path = (name) => join(ROOT, 'test/vectors/ledger/rotation', name);
  const [old, next] = ['verifier-key', 'new-verifier-key'].map((name) =>
    readFileSync(path(name), 'utf8').trim(),
  );
  expect(await verifyInPython(old, path('bundle.ndjson'), path('status.json'))).toMatchObject({
    code: 0,
    stdout: `accepted 13 REVOKED\nfollowed to ${next}\n`,
  });
});
