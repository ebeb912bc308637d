import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { act, receipt, story } from '../support/cast.js';
import { entryOf, signer, textOf, wholeLog } from '../support/forge.js';
import { erasing } from '../support/forged-erasure.js';
import { ROOT, tempFile } from '../support/processes.js';
import { verifyInPython } from './python.js';

const path = (name) => join(ROOT, 'test/vectors/ledger/erasure', name);
const verify = (key, bundle) => verifyInPython(key, bundle, path('status.json'));

test.each([
  ['bundle.ndjson', /^accepted \d+ REVOKED\n6 erased, with 1 violations\n$/],
  ['party-limited.ndjson', /^accepted \d+ REVOKED\n1 erasures withheld\n$/],
])('the Python verifier reads %s of the erasure vector', async (name, said) => {
  const key = readFileSync(path('verifier-key'), 'utf8').trim();
  expect(await verify(key, path(name))).toMatchObject({ code: 0, stdout: expect.stringMatching(said) });
});

test('it refuses a missing body that no erasure names with its kind', async () => {
  const { parties, chain, decision, child, sub, airline } = await story();
  const allow = await receipt(await act(child, sub), airline);
  const log = [...parties, ...chain, allow];
  for (const items of [
    log.with(-1, entryOf(allow, { isErased: true })),
    erasing(log, [allow], decision, { change: { kind: 'outcome' } }),
  ])
    expect(await verify(signer.key.text, tempFile(await textOf(await wholeLog(items))))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no later erasure names it'),
    });
});
