/** The person closed the passkey prompt, or the passkey is not there. It says nothing about whether PRF is supported. */
export class PasskeyCancelled extends Error {
  constructor() {
    super('The passkey prompt was closed or timed out, or the passkey is not on this device.');
  }
}

export const randomBytes = (length: number): Uint8Array<ArrayBuffer> =>
  crypto.getRandomValues(new Uint8Array(length));

/** Whether a passkey with PRF is worth asking for. Only making one tells for sure. */
export async function mayHavePrf(): Promise<boolean> {
  const isIpAddress = /^[\d.]+$|^\[/.test(location.hostname);
  if (isIpAddress || typeof PublicKeyCredential === 'undefined') return false;
  const capabilities = await PublicKeyCredential.getClientCapabilities?.();
  if (capabilities?.['extension:prf'] === false) return false;
  return PublicKeyCredential.isUserVerifyingPlatformAuthenticatorAvailable();
}

/** Makes a passkey and gives its id, or nothing if it says that it has no PRF. */
export async function createPasskey(person: string): Promise<ArrayBuffer | undefined> {
  const credential = await prompt(
    navigator.credentials.create({
      publicKey: {
        rp: { name: 'HACP Ledger inbox' },
        // A passkey replaces an earlier one with the same user id, which would lock the key that the earlier one wraps.
        user: { id: randomBytes(16), name: person, displayName: person },
        // No server checks this passkey's signatures. Only its PRF is used.
        challenge: randomBytes(32),
        pubKeyCredParams: [-8, -7, -257].map((alg) => ({ type: 'public-key', alg })),
        authenticatorSelection: { residentKey: 'preferred', userVerification: 'required' },
        extensions: { prf: {} },
      },
    }),
  );
  const { prf } = credential.getClientExtensionResults();
  return prf && prf.enabled !== false ? credential.rawId : undefined;
}

/** The passkey's secret for a salt. It always comes from `get()`: that is what unlocks later, and many passkeys give none at `create()`. */
export async function prfOf(
  credentialId: ArrayBuffer,
  salt: BufferSource,
): Promise<BufferSource | undefined> {
  const credential = await prompt(
    navigator.credentials.get({
      publicKey: {
        challenge: randomBytes(32),
        allowCredentials: [{ type: 'public-key', id: credentialId }],
        userVerification: 'required',
        extensions: { prf: { eval: { first: salt } } },
      },
    }),
  );
  return credential.getClientExtensionResults().prf?.results?.first;
}

async function prompt(asked: Promise<Credential | null>): Promise<PublicKeyCredential> {
  const credential = await asked.catch((error: Error) => {
    if (error.name !== 'NotAllowedError' && error.name !== 'AbortError') throw error;
  });
  if (!credential) throw new PasskeyCancelled();
  return credential as PublicKeyCredential;
}
