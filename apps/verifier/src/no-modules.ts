// Stands in for `node:module` in the one file, so that it never runs a package that happens to lie beside it.

/** Only optional packages are loaded this way: libsodium, which `node:crypto` replaces, and the reader of SSH keys. */
export const createRequire =
  () =>
  (name: string): never => {
    throw new Error(`this file does not include ${name}: use the command hacp-ledger`);
  };
