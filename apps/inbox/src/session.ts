import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { hasCode } from '#hacp';
import { InboxClient } from '#inbox';
import type { Unlocked } from './key/device-key.js';
import type { Device } from './key/device-store.js';
import { SERVICE_URL } from './route.js';

export interface Session {
  device: Device;
  client: InboxClient;
  /** Changes whenever something in the inbox may have changed. */
  revision: number;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('this page needs an unlocked key');
  return session;
}

export const clientOf = ({ device, signer }: Unlocked): InboxClient =>
  new InboxClient({ url: SERVICE_URL, person: device.key.controller, signer });

const KEY_REFUSALS = { compromised: 'KEY_COMPROMISED', retired: 'KEY_RETIRED', unknown: 'UNKNOWN_KEY' };
export type KeyRefusal = keyof typeof KEY_REFUSALS;

/** Why the service turned the key itself away, if it did. */
export const keyRefusalIn = (error: unknown): KeyRefusal | undefined =>
  (Object.keys(KEY_REFUSALS) as KeyRefusal[]).find((why) => hasCode(error, KEY_REFUSALS[why]));
