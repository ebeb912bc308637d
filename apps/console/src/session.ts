import { LedgerClient } from '#client';
import { browserRotations } from './rotation-store.js';

export interface Session {
  token: string;
  verifierKey: string;
  isPinned: boolean;
  /** Present if the token reads only what concerns these parties. */
  parties?: string[];
}

export const LEDGER_URL = new URL('.', location.href).href;

export const ROTATIONS = browserRotations(LEDGER_URL);

export const clientOf = ({ token, verifierKey }: Session): LedgerClient =>
  new LedgerClient({ url: LEDGER_URL, token, verifierKey, rotations: ROTATIONS, retries: 1 });

/** The token lasts as long as the tab, and is never in a URL. */
export const savedSession = (): Session | undefined =>
  (JSON.parse(sessionStorage.getItem(LEDGER_URL) ?? 'null') as Session | null) ?? undefined;
export const saveSession = (session?: Session): void =>
  sessionStorage.setItem(LEDGER_URL, JSON.stringify(session ?? null));
