import { act, party, story } from '../../../test/support/cast.js';
import { byMirrorOfLoggedChains } from './revocation-check.js';

test('a prepared chain is checked against the mirror each time, with the key of that very envelope', async () => {
  const { decision, root, child, sub } = await story();
  const secondKey = { ...party('sub', {}, sub.id), verificationMethod: `${sub.id}#2` };
  const compromised = new Set();
  const isEnded = ({ targets }) => targets.some((target) => compromised.has(target));
  const resolver = byMirrorOfLoggedChains({
    check: (chain) => ({ status: isEnded(chain) ? 'REVOKED' : 'NOT_REVOKED' }),
  });
  const isRevoked = async (signer) =>
    resolver.isRevoked(child.id, new Date(), {
      decision,
      mandates: [root, child],
      envelope: await act(child, signer),
    });

  compromised.add(`key-compromise ${secondKey.verificationMethod}`);
  expect([await isRevoked(sub), await isRevoked(secondKey), await isRevoked(sub)]).toEqual([
    false,
    true,
    false,
  ]);
  compromised.add(`key-compromise ${sub.verificationMethod}`);
  expect(await isRevoked(sub)).toBe(true);
});
