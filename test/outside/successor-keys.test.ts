import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromNow, HOUR, party } from '../support/cast.js';
import { signer, textOf, wholeLog } from '../support/forge.js';
import { device, keyChangeEntry } from '../support/personal-keys.js';
import { ROOT, tempFile } from '../support/processes.js';
import { successorEntry } from '../support/successor-keys.js';
import { verifyInPython } from './python.js';

const path = (name) => join(ROOT, 'test/vectors/ledger/successor-keys', name);
const verify = (key, bundle) => verifyInPython(key, bundle, path('status.json'));

test("the Python verifier reads a key's successor, and refuses one that the old key did not bring", async () => {
  expect(
    await verify(readFileSync(path('verifier-key'), 'utf8').trim(), path('bundle.ndjson')),
  ).toMatchObject({
    code: 0,
    stdout: 'accepted 16 NOT_REVOKED\n',
  });
  const old = party('shop');
  const [next, thief] = ['2', 'thief'].map((name) => device(old.id, name));
  const successor = await successorEntry(old, next);
  for (const [rest, why] of [
    [[await successorEntry({ ...old, sign: thief.sign }, next)], 'InvalidSignature'],
    [[await successorEntry(old, next, { audiences: ['more'] })], 'differs from the old key in audiences'],
    [[keyChangeEntry(old, 'retired', fromNow(HOUR)), successor], 'did not stand'],
    [[successor, keyChangeEntry(old)], 'still stands'],
  ])
    expect(
      await verify(signer.key.text, tempFile(await textOf(await wholeLog([old, ...rest])))),
    ).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(why),
    });
});
