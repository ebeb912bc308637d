import { tempFile } from './processes.js';

/** The private key of a party of `cast.ts`, in a file such as `keygen` writes. */
export const keyFileOf = ({ key, privateKey }) =>
  tempFile(JSON.stringify({ ...key, privateKeyJwk: privateKey.export({ format: 'jwk' }) }));
