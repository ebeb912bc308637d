import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { sourceProgram, ts } from '../../support/source-program.js';

// After a deliberate change, update exports.json with:
//   UPDATE_EXPORTS=1 npm run -s jest -- --selectProjects e2e -- embedded/exports
// exports-released.json is what release 6650aa8 exported, and never changes.

const PINNED = 'test/e2e/embedded/exports.json';
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

/** Each subpath in `exports`, once for each of its conditions, with its source file. */
const entryPoints = Object.entries(readJson('package.json').exports)
  .flatMap(([subpath, target]) =>
    typeof target === 'string'
      ? [[subpath, target]]
      : Object.entries(target).map(([condition, file]) => [`${subpath} (${condition})`, file]),
  )
  .filter(([, file]) => file.endsWith('.js'))
  .map(([subpath, file]) => [subpath, file.replace('./dist/', '').replace(/js$/, 'ts')]);

const program = sourceProgram(entryPoints.map(([, file]) => file));
const checker = program.getTypeChecker();

/** A class, or a schema and its type, is in both lists. */
function exportsOf(file) {
  const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
  const flagsOf = (symbol) =>
    (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol).flags;
  const isTypeOnly = ({ declarations }) => declarations.some(ts.isTypeOnlyImportOrExportDeclaration);
  const namesOf = (some) => some.map(({ name }) => name).sort();
  return {
    values: namesOf(
      symbols.filter((symbol) => flagsOf(symbol) & ts.SymbolFlags.Value && !isTypeOnly(symbol)),
    ),
    types: namesOf(symbols.filter((symbol) => flagsOf(symbol) & ts.SymbolFlags.Type)),
  };
}

const exported = Object.fromEntries(entryPoints.map(([subpath, file]) => [subpath, exportsOf(file)]));

if (process.env.UPDATE_EXPORTS) {
  writeFileSync(PINNED, JSON.stringify(exported));
  execFileSync('npx', ['prettier', '--write', PINNED]);
}

test('each subpath exports exactly the pinned names', () => {
  expect(exported).toEqual(readJson(PINNED));
});

test('every name of the first release is still exported', () => {
  const lost = Object.entries(readJson('test/e2e/embedded/exports-released.json')).flatMap(
    ([subpath, lists]) =>
      ['values', 'types'].flatMap((kind) =>
        lists[kind]
          .filter((name) => !exported[subpath]?.[kind].includes(name))
          .map((name) => `${subpath}: ${name}`),
      ),
  );
  expect(lost).toEqual([]);
});
