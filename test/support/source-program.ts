import { createRequire } from 'node:module';

// Not `import`, for which Jest would first scan the whole compiler for its exports.
export const ts = createRequire(import.meta.url)('typescript');

/** The compiler's view of our own source. Third-party and built-in types are left out, which makes it quick to load. */
export function sourceProgram(files: string[]) {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, process.cwd());
  const lean = { ...options, lib: ['lib.es5.d.ts'], types: [] };
  const host = ts.createCompilerHost(lean, true);
  const exists = (path: string) => !path.includes('/node_modules/') && ts.sys.fileExists(path);
  return ts.createProgram(files, lean, { ...host, fileExists: exists });
}
