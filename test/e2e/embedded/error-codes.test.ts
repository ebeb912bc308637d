import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { ERROR_CODES } from '#hacp';
import { sourceProgram, ts } from '../../support/source-program.js';

// `Refusal` takes any string, since users have codes of their own. This holds our own source to ERROR_CODES.

const files = ts.sys.readDirectory('.', ['.ts', '.tsx'], ['**/*.test.ts'], ['apps', 'libs']);
const program = sourceProgram(files);
const checker = program.getTypeChecker();

const isCodeUnion = (type) =>
  ['AnyErrorCode', 'ErrorCode'].some((name) => type?.getNonNullableType().aliasSymbol?.name === name);

/** The whole expression, if this one is a branch of it. */
function outermost(node) {
  const { parent } = node;
  const isBranch =
    ts.isParenthesizedExpression(parent) ||
    (ts.isConditionalExpression(parent) && parent.condition !== node) ||
    (ts.isBinaryExpression(parent) && parent.operatorToken.kind === ts.SyntaxKind.QuestionQuestionToken);
  return isBranch ? outermost(parent) : node;
}

/** Whether a literal is passed as, stored as or compared with an error's code. */
function isUsedAsCode(literal) {
  const node = outermost(literal);
  const { parent } = node;
  if (ts.isBinaryExpression(parent))
    return isCodeUnion(checker.getTypeAtLocation(parent.left === node ? parent.right : parent.left));
  if (ts.isCaseClause(parent)) return isCodeUnion(checker.getTypeAtLocation(parent.parent.parent.expression));
  const expected = checker.getContextualType(node);
  if (isCodeUnion(expected)) return true;
  // Any other union of literals, such as an audit's finding codes, is checked by the compiler.
  if (expected?.getNonNullableType().isUnion()) return false;
  if (ts.isCallOrNewExpression(parent))
    return checker.getResolvedSignature(parent)?.parameters[parent.arguments.indexOf(node)]?.name === 'code';
  return ts.isPropertyAssignment(parent) && parent.name.getText() === 'code';
}

function literalsIn(node, found = []) {
  if (ts.isStringLiteralLike(node) && /^[A-Z]\w{3,}$/.test(node.text)) found.push(node);
  ts.forEachChild(node, (child) => void literalsIn(child, found));
  return found;
}

const literals = files
  .filter((file) => !file.endsWith('error-codes.ts'))
  .flatMap((file) => literalsIn(program.getSourceFile(file)));
const unlisted = (some) => some.filter(({ text }) => !ERROR_CODES.includes(text));

test('every code that the source throws, answers or looks for is in ERROR_CODES', () => {
  const strays = unlisted(literals).filter(isUsedAsCode);
  expect(strays.map((node) => `${relative('.', node.getSourceFile().fileName)}: ${node.text}`)).toEqual([]);
});

test.each([
  ['an argument of Refusal', 'libs/hacp/src/parse-record.ts', 'PROOF_MISSING'],
  ['an argument of checkAs', 'libs/hacp/src/parse-record.ts', 'PROOF_MALFORMED'],
  ['a comparison', 'libs/agent/src/authority.ts', 'NOT_FOUND'],
  ['a member', 'libs/client/src/transport.ts', 'TOO_LARGE'],
])('the search finds a code that is %s', (_, file, code) => {
  const found = literalsIn(program.getSourceFile(file)).filter(isUsedAsCode);
  expect(found.map(({ text }) => text)).toContain(code);
});

test('every code in the table of HTTP errors is in ERROR_CODES', () => {
  const [section] = /^## Errors$[^]*?^## /m.exec(readFileSync('docs/usage.md', 'utf8'));
  const codes = section
    .split('\n')
    .flatMap((line) => (/^\| \d/.test(line) ? line.match(/(?<=`)[A-Z_]+(?=`)/g) : []));
  expect(codes).toContain('OVERLOADED');
  expect(ERROR_CODES).toEqual(expect.arrayContaining(codes));
});
