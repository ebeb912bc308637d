// A client of the identity provider, which the console and the command share.

export { Credentials, isFresh } from './credentials.js';
export { Provider, type PendingCodeFlow, type ProviderSettings } from './provider.js';
