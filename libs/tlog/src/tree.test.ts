import { createHash } from 'node:crypto';
import fc from 'fast-check';
import {
  Frontier,
  leafHash,
  parseTilePath,
  rememberingJoin,
  sizeNeededFor,
  StoredTree,
  tileNodes,
  tilePath,
  verifyConsistency,
  verifyInclusion,
} from './index.js';

// RFC 6962 §2.1, as recursion over all the leaves.
const sha = (...parts) => createHash('sha256').update(Buffer.concat(parts)).digest();
const split = (n) => 2 ** Math.ceil(Math.log2(n) - 1);
const mth = (d) =>
  d.length === 1 ? d[0] : sha(Buffer.of(1), mth(d.slice(0, split(d.length))), mth(d.slice(split(d.length))));
function path(m, d, k = split(d.length)) {
  if (d.length === 1) return [];
  return m < k
    ? [...path(m, d.slice(0, k)), mth(d.slice(k))]
    : [...path(m - k, d.slice(k)), mth(d.slice(0, k))];
}
function subproof(m, d, whole, k = split(d.length)) {
  if (m === d.length) return whole ? [] : [mth(d)];
  return m <= k
    ? [...subproof(m, d.slice(0, k), whole), mth(d.slice(k))]
    : [...subproof(m - k, d.slice(k), false), mth(d.slice(0, k))];
}

const leaves = Array.from({ length: 700 }, (_, i) => sha(Buffer.of(0), Buffer.from(`entry ${i}`)));
const frontier = new Frontier();
const roots = [frontier.root()];
const stored = leaves.map((_, i) => {
  const nodes = frontier.append(leafHash(`entry ${i}`));
  roots.push(frontier.root());
  return nodes;
});
const read = async (nodes) => nodes.map(({ level, last }) => stored[last][level]);
const sizeAndIndex = fc
  .integer({ min: 1, max: 700 })
  .chain((size) => fc.tuple(fc.constant(size), fc.nat(size - 1)));

test('roots and inclusion proofs match the naive tree, and hold for nothing else', async () => {
  await fc.assert(
    fc.asyncProperty(sizeAndIndex, async ([size, index]) => {
      const tree = new StoredTree(size, read);
      const head = { size, root: mth(leaves.slice(0, size)) };
      const [proof, first] = await tree.inclusionProofs([index, 0]);
      expect([roots[size], await tree.root()]).toEqual([head.root, head.root]);
      expect([proof, first]).toEqual([index, 0].map((i) => path(i, leaves.slice(0, size))));
      expect(verifyInclusion(leaves[index], index, proof, head)).toBe(true);
      expect(verifyInclusion(leaves[index], index + 1, proof, head)).toBe(false);
      expect(verifyInclusion(leafHash('other'), index, proof, head)).toBe(false);
      expect(verifyInclusion(leaves[index], index, [...proof, head.root], head)).toBe(false);
    }),
    { seed: 6962, numRuns: 200 },
  );
});

test('proofs made together are the proofs made one by one', async () => {
  for (let size = 1; size <= 40; size++) {
    const indexes = [...Array(size).keys()];
    expect(await new StoredTree(size, read).inclusionProofs(indexes)).toEqual(
      indexes.map((i) => path(i, leaves.slice(0, size))),
    );
  }
});

test('a join that remembers accepts and refuses the same proofs', async () => {
  const head = { size: 700, root: roots[700] };
  const proofs = await new StoredTree(700, read).inclusionProofs([...leaves.keys()]);
  const join = rememberingJoin();
  for (const [index, proof] of proofs.entries()) {
    expect(verifyInclusion(leaves[index], index, proof, head, join)).toBe(true);
    expect(verifyInclusion(leafHash('other'), index, proof, head, join)).toBe(false);
    expect(verifyInclusion(leaves[index], index, proof, head, join)).toBe(true);
    expect(verifyInclusion(leaves[index], index ^ 1, proof, head, join)).toBe(false);
    const altered = proof.with(index % proof.length, head.root);
    expect(verifyInclusion(leaves[index], index, altered, head, join)).toBe(false);
  }
});

test('consistency proofs match the naive tree, and hold for nothing else', async () => {
  await fc.assert(
    fc.asyncProperty(sizeAndIndex, async ([size, index]) => {
      const [older, newer] = [index + 1, size].map((n) => ({ size: n, root: roots[n] }));
      const proof = await new StoredTree(size, read).consistencyProof(older.size);
      expect(proof).toEqual(subproof(older.size, leaves.slice(0, size), true));
      expect(verifyConsistency(older, newer, proof)).toBe(true);
      expect(verifyConsistency({ ...older, root: roots[index] }, newer, proof)).toBe(false);
      expect(verifyConsistency(older, { ...newer, root: roots[size - 1] }, proof)).toBe(false);
    }),
    { seed: 9162, numRuns: 200 },
  );
});

test('a proof in a tree of over 2^40 equal leaves reads a logarithmic number of nodes', async () => {
  const byLevel = [leaves[0]];
  for (let i = 0; i < 41; i++) byLevel.push(sha(Buffer.of(1), byLevel[i], byLevel[i]));
  let reads = 0;
  const tree = new StoredTree(
    2 ** 41 - 3,
    async (nodes) => ((reads += nodes.length), nodes.map(({ level }) => byLevel[level])),
  );
  const [proof] = await tree.inclusionProofs([2 ** 33 + 5]);
  expect(reads).toBeLessThanOrEqual(82);
  expect(verifyInclusion(leaves[0], 2 ** 33 + 5, proof, { size: tree.size, root: await tree.root() })).toBe(
    true,
  );
});

test('a frontier survives being stored', () => {
  expect(Frontier.fromBytes(700, frontier.toBytes()).root()).toEqual(roots[700]);
});

test('a tile at level 1 holds the roots of runs of 256 leaves', async () => {
  const tile = parseTilePath('tile/1/000.p/2');
  expect(sizeNeededFor(tile)).toBe(512);
  expect(await read(tileNodes(tile))).toEqual([mth(leaves.slice(0, 256)), mth(leaves.slice(256, 512))]);
});

test('tile paths have one spelling', () => {
  expect(tilePath({ level: 0, n: 1234067, width: 256 })).toBe('tile/0/x001/x234/067');
  expect(parseTilePath('tile/entries/x001/000.p/88')).toEqual({ level: 'entries', n: 1000, width: 88 });
  const wrong = [
    '0/7',
    '00/000',
    '0/x000/001',
    '0/000.p/0',
    '0/000.p/256',
    '0/000.p/300',
    '0/000.p/01',
    '64/000',
    '0/001/002',
    '0/000/',
  ];
  expect(wrong.filter((tail) => parseTilePath(`tile/${tail}`))).toEqual([]);
});
