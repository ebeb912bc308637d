import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { useLoaded } from '../parts/task.js';
import { hasPasskey, unlock, type Unlocked } from './device-key.js';
import { saveDevice, storedDevices, type Device } from './device-store.js';

interface Keys {
  /** Every key in this browser. The one in use comes first. */
  devices: Device[];
  unlocked?: Unlocked;
}

export interface Keyring extends Keys {
  /** Makes this the key in use, and stores its device as given. */
  use: (unlocked: Unlocked) => Promise<void>;
}

export const KeyringContext = createContext<Keyring | undefined>(undefined);

export function useKeyring(): Keyring {
  const keyring = useContext(KeyringContext);
  if (!keyring) throw new Error('the keys have not been read yet');
  return keyring;
}

export function useKeyringState(): { keyring?: Keyring; error?: Error } {
  const { value, error, set } = useLoaded(readKeys);
  const use = async (unlocked: Unlocked) => {
    await saveDevice({ ...unlocked.device, chosenAt: Date.now() });
    set({ devices: await storedDevices(), unlocked });
  };
  return { keyring: value && { ...value, use }, error };
}

/** A key with no passkey needs no unlocking. */
async function readKeys(): Promise<Keys> {
  const devices = await storedDevices();
  const [current] = devices;
  return { devices, unlocked: current && !hasPasskey(current) ? await unlock(current) : undefined };
}
