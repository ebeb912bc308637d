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
