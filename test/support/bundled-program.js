// The tests start the program hundreds of times, and most of a start is Node.js finding and reading small files.
// With TEST_QUICK they start a bundle of the same compiled code, which loads in about half the time.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';
import { BUNDLE_FOLDER } from './program-paths.js';

/** These load files by path, are patched through `require`, or lose their named exports in a bundle. */
const UNBUNDLED = [
  'better-sqlite3',
  'lz4-napi',
  'piscina',
  'pino',
  'kafkajs',
  '@eventstore/db-client',
  'undici',
];

/** NestJS and pg look for these, which are not installed. */
const OPTIONAL = [
  '@fastify/static',
  '@fastify/view',
  '@nestjs/microservices',
  '@nestjs/platform-express',
  '@nestjs/websockets',
  'class-transformer',
  'class-validator',
  'pg-native',
];

/** Jest's `globalSetup`. */
export default async function bundleProgram() {
  if (!process.env.TEST_QUICK) return;
  rmSync(BUNDLE_FOLDER, { recursive: true, force: true });
  await build({
    entryPoints: ['dist/apps/cli/src/main.js', 'dist/apps/cli/src/signature.worker.js'],
    outdir: BUNDLE_FOLDER,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    external: [...UNBUNDLED, ...OPTIONAL],
    // Class names appear in errors and logs, so bundling must not change them.
    keepNames: true,
    minifyWhitespace: true,
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
    tsconfigRaw: {},
    logLevel: 'error',
  });
}
