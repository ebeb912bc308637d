import type { VouchedKey } from '#rules';
import { SERVICE_URL } from '../route.js';

/** A private key that is encrypted under a secret which only a passkey gives. */
export interface WrappedKey {
  credentialId: ArrayBuffer;
  salt: Uint8Array<ArrayBuffer>;
  iv: Uint8Array<ArrayBuffer>;
  ciphertext: ArrayBuffer;
}

/** One key of this browser. */
export interface Device {
  key: VouchedKey;
  label: string;
  secret: { wrapped: WrappedKey } | { privateKey: CryptoKey };
  /** Kept until the ledger has the key, so that an enrolment that was cut short can go on. */
  invite?: string;
  /** The key that was chosen last is the one in use. */
  chosenAt: number;
}

const STORE = 'devices';

/** The key in use comes first. */
export const storedDevices = async (): Promise<Device[]> =>
  (await transact('readonly', (store) => store.getAll() as IDBRequest<Device[]>)).sort(
    (a, b) => b.chosenAt - a.chosenAt,
  );

export const storedDevice = (id: string): Promise<Device | undefined> =>
  transact('readonly', (store) => store.get(id) as IDBRequest<Device | undefined>);

/** Each key is stored under an id that follows from the key itself, so saving one never overwrites another. */
export const saveDevice = (device: Device): Promise<unknown> =>
  transact('readwrite', (store) => store.put(device));

export const forgetDevice = ({ key }: Pick<Device, 'key'>): Promise<unknown> =>
  transact('readwrite', (store) => store.delete(key.verificationMethod));

/** Resolves once the transaction is on disk. */
async function transact<T>(
  mode: IDBTransactionMode,
  ask: (store: IDBObjectStore) => IDBRequest<T>,
): Promise<T> {
  const database = await open();
  try {
    const transaction = database.transaction(STORE, mode, { durability: 'strict' });
    const request = ask(transaction.objectStore(STORE));
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error ?? new Error('the browser did not store it'));
    });
  } finally {
    database.close();
  }
}

const open = (): Promise<IDBDatabase> =>
  new Promise((resolve, reject) => {
    const request = indexedDB.open(`hacp-inbox ${new URL(SERVICE_URL).pathname}`, 1);
    request.onupgradeneeded = () =>
      request.result.createObjectStore(STORE, { keyPath: 'key.verificationMethod' });
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error('the browser has no storage'));
  });
