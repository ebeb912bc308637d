import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file that the build made. It is found from the package's root, so the source finds it too. */
export const builtFile = (path: string): string =>
  join(dirname(createRequire(import.meta.url).resolve('#package')), 'dist', path);
