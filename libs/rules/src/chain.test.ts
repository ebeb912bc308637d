import { MAX_CHAIN_LENGTH } from '#hacp';
import { chainDigestOf, isWhole, linksOf, walkChain } from './chain.js';

const decision = (id) => ({ kind: 'decision', id, digest: id });
const mandate = (id, parentRef, decisionRef = 'd') => ({
  kind: 'mandate',
  id,
  digest: id,
  parentRef,
  decisionRef,
});
const walk = (id, links) => walkChain(id, (ref) => links.find((link) => link.id === ref));
const line = (length) => Array.from({ length }, (_, i) => mandate(`m${i}`, i > 0 ? `m${i - 1}` : undefined));

test.each([
  ['a Decision alone', 'd', [decision('d'), ...line(1)], ['d'], []],
  ['a Mandate with its ancestors, root first', 'm1', [decision('d'), ...line(3)], ['d', 'm0', 'm1'], []],
  ['an unknown id', 'x', [], [], ['x']],
  ['a missing parent', 'm1', [decision('d'), mandate('m1', 'm0')], ['d', 'm1'], ['m0']],
  ['a missing Decision', 'm0', line(1), ['m0'], ['d']],
  [
    'Mandates that name two Decisions',
    'm1',
    [decision('d'), decision('e'), mandate('m0'), mandate('m1', 'm0', 'e')],
    ['d', 'e', 'm0', 'm1'],
    [],
  ],
])('the walk finds %s', (_, id, links, found, missing) => {
  const chain = walk(id, links);
  expect([linksOf(chain).map((link) => link.id), chain.missing, isWhole(chain)]).toEqual([
    found,
    missing,
    missing.length === 0,
  ]);
});

test.each([
  ['a cycle', [mandate('m', 'n'), mandate('n', 'm')]],
  ['a Decision as a parent', [mandate('m', 'd')]],
  ['a Mandate as a Decision', [mandate('m', undefined, 'n'), mandate('n')]],
  ['one Mandate too many', [...line(MAX_CHAIN_LENGTH), mandate('m', `m${MAX_CHAIN_LENGTH - 1}`)]],
])('%s breaks a chain', (_, links) => {
  const chain = walk('m', [decision('d'), ...links]);
  expect([chain.broken, isWhole(chain)]).toEqual([true, false]);
});

test('the longest allowed chain is whole', () => {
  expect(isWhole(walk(`m${MAX_CHAIN_LENGTH - 1}`, [decision('d'), ...line(MAX_CHAIN_LENGTH)]))).toBe(true);
});

test("other bytes under the same id change the chain's digest", () => {
  const digestWith = (digest) => chainDigestOf(walk('m0', [{ ...decision('d'), digest }, ...line(1)]));
  expect(digestWith('one')).not.toBe(digestWith('another'));
});
