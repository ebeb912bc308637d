import { standingOf } from './authority.js';
import { walkChain } from './chain.js';

const decision = { kind: 'decision', id: 'decision', principal: 'alice', organization: 'acme' };
const mandate = (id, parentRef, issuer, subject) => ({
  kind: 'mandate',
  id,
  parentRef,
  issuer,
  subject,
  decisionRef: 'decision',
});
const root = mandate('root', undefined, 'alice', 'agent');
const child = mandate('child', 'root', 'agent', 'sub');
const leaf = mandate('leaf', 'child', 'sub', 'worker');
const EVERYONE = ['alice', 'acme', 'agent', 'sub', 'worker', 'stranger'];

const standing = (issuer, objectRef, links = [decision, root, child, leaf]) =>
  standingOf(
    { issuer, objectRef },
    walkChain(objectRef, (id) => links.find((link) => link.id === id)),
  );

test.each([
  ['decision', ['alice', 'acme']],
  ['root', ['alice', 'acme', 'agent']],
  ['child', ['alice', 'acme', 'agent', 'sub']],
  ['leaf', ['alice', 'acme', 'agent', 'sub', 'worker']],
])('the %s may be revoked by %j, and by nobody else', (id, revokers) => {
  expect(EVERYONE.map((issuer) => standing(issuer, id))).toEqual(
    EVERYONE.map((issuer) => (revokers.includes(issuer) ? 'effective' : 'void')),
  );
});

test('while an ancestor is missing, a revocation is effective if its authority shows, and otherwise pending', () => {
  const known = [decision, leaf];
  expect(['alice', 'sub', 'agent', 'stranger'].map((issuer) => standing(issuer, 'leaf', known))).toEqual([
    'effective',
    'effective',
    'pending',
    'pending',
  ]);
});
