import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { launch, ROOT } from '../../support/processes.js';

const PROGRAM = `
  const { keyPair } = await import(process.argv[1] + '/libs/crypto/src/key-pair.node.js');
  const { verifySignatureInParallel } = await import(process.argv[1] + '/apps/cli/src/signature-pool.js');
  const { publicKey, sign } = keyPair();
  const checks = Array.from({ length: 1000 }, (_, n) => {
    const message = Buffer.alloc(n, n);
    const signature = sign(n % 7 === 0 ? Buffer.from('another') : message);
    return verifySignatureInParallel(publicKey, message, n % 11 === 0 ? signature.subarray(n % 65) : signature);
  });
  console.log(JSON.stringify(await Promise.all(checks)));`;

test("the command's threads give each signature its own verdict, and let the process end", async () => {
  const { stdout } = await launch(process.execPath, [
    '--input-type=module',
    '-e',
    PROGRAM,
    join(ROOT, 'dist'),
  ]).done;
  expect(JSON.parse(stdout)).toEqual(
    Array.from({ length: 1000 }, (_, n) => n % 7 !== 0 && (n % 11 !== 0 || n % 65 === 0)),
  );
});

const PRECHECK = `
  const { createReadStream } = await import('node:fs');
  const { trustIn } = await import(process.argv[1] + '/libs/client/src/index.js');
  const { verifyBundle } = await import(process.argv[1] + '/libs/evidence/src/index.js');
  const pool = await import(process.argv[1] + '/apps/cli/src/signature-pool.js');
  // Threads start only after this many signatures.
  for (let n = 0; n < 500; n++) pool.verifySignatureInParallel(Buffer.of(), Buffer.of(), Buffer.of());
  const results = [];
  const offload = (batch) => pool.precheckInParallel(batch).then((some) => (results.push(...some), some));
  const check = (options) => verifyBundle(createReadStream(process.argv[2]), trustIn(process.argv[3]), options);
  const reports = [await check({ offload }), await check()];
  console.log(JSON.stringify({ reports, signed: results.filter((result) => result?.signedBy).length }));`;

test("the command's threads precheck a bundle's lines, and the report is the same", async () => {
  const folder = join(ROOT, 'test/frozen-hostile/0.1/reordered');
  const key = readFileSync(join(folder, 'verifier-key'), 'utf8').trim();
  const args = [
    '--input-type=module',
    '-e',
    PRECHECK,
    join(ROOT, 'dist'),
    join(folder, 'whole-log.ndjson'),
    key,
  ];
  const { reports, signed } = JSON.parse((await launch(process.execPath, args).done).stdout);
  expect(reports[0]).toEqual({ ...reports[1], authentic: true });
  expect(signed).toBeGreaterThan(0);
});
