import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BUNDLE_FOLDER = join(ROOT, '.services/program');

/** The program as users start it. */
export const SHIPPED_BIN = join(ROOT, 'apps/cli/bin/hacp-ledger.js');

/** The program that the tests start. */
export const BIN = process.env.TEST_QUICK ? join(BUNDLE_FOLDER, 'main.js') : SHIPPED_BIN;
