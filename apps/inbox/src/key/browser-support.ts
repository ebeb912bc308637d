import { storedDevices } from './device-store.js';

export interface Lack {
  title: string;
  advice: string;
}

/** What keeps this browser from holding a key, if anything does. */
export async function lackOfBrowser(): Promise<Lack | undefined> {
  if (!isSecureContext)
    return {
      title: 'This address is not secure',
      advice:
        'A browser keeps keys only for https:// addresses and for localhost. Ask your admin for an https:// link.',
    };
  if (await fails(() => crypto.subtle.generateKey('Ed25519', false, ['sign'])))
    return {
      title: 'This browser cannot sign',
      advice: 'It has no Ed25519 keys. Use Chrome or Edge 137, Firefox 136, Safari 17.4, or a later version.',
    };
  if (await fails(storedDevices))
    return {
      title: 'This browser cannot keep a key',
      advice: 'Its storage is blocked. Leave private browsing, or allow this site to store data.',
    };
  return undefined;
}

const fails = async (attempt: () => Promise<unknown>): Promise<boolean> => {
  try {
    await attempt();
    return false;
  } catch {
    return true;
  }
};
