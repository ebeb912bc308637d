import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { canonicalJson, parseJson } from '#hacp';
import { verifyConsistency, verifyInclusion } from '#tlog';

// Published test sets, which are not part of this repository. docs/testing.md says where to get them.
const folder = process.env.TEST_VECTORS_DIR;
if (!folder) throw new Error('set TEST_VECTORS_DIR to the folder that holds rfc6962/ and jcs/');

const read = (...path) => readFileSync(join(folder, ...path));
const hash = (text) => Buffer.from(text ?? '', 'base64');

test.each(JSON.parse(read('rfc6962/inclusion.json')))('inclusion: $name', (c) => {
  expect(
    verifyInclusion(hash(c.leafHash), c.leafIdx, (c.proof ?? []).map(hash), {
      size: c.treeSize,
      root: hash(c.root),
    }),
  ).toBe(!c.wantErr);
});

test.each(JSON.parse(read('rfc6962/consistency.json')))('consistency: $name', (c) => {
  const [older, newer] = [
    { size: c.size1, root: hash(c.root1) },
    { size: c.size2, root: hash(c.root2) },
  ];
  expect(verifyConsistency(older, newer, (c.proof ?? []).map(hash))).toBe(!c.wantErr);
});

test.each(readdirSync(join(folder, 'jcs/input')))('RFC 8785: %s', (name) => {
  expect(Buffer.from(canonicalJson(parseJson(read('jcs/input', name))))).toEqual(read('jcs/output', name));
});
