/** The console's own address, with any path prefix. It is also the redirect URI of a single sign-on. */
export const LEDGER_URL = new URL('.', location.href).href;
