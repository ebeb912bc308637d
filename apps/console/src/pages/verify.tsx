import { Note } from '#view';
import { verifyOnWorkers } from '../evidence/fetch-bundle.js';
import { ROTATIONS } from '../session.js';
import { Verifier } from '../verifier.js';

export const VerifyPage = ({ pinnedKey }: { pinnedKey?: string }) => (
  <>
    <h1>Verify a bundle</h1>
    <Note>
      To verify offline, take the verifier as{' '}
      <a href="verifier/hacp-verify.html" download>
        one page
      </a>{' '}
      or{' '}
      <a href="verifier/hacp-verify.mjs" download>
        one script
      </a>
      . These come from the ledger that you are auditing, as this page does, so compare{' '}
      <a href="verifier/SHA256SUMS">their hashes</a> with a release's.
    </Note>
    <Verifier verify={verifyOnWorkers} pinnedKey={pinnedKey} rotations={ROTATIONS} />
  </>
);
