import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Everything that depends on one session's secret. */
export class SessionCipher {
  constructor(private readonly secret: Uint8Array) {}

  /** 144 bits that stand for some text, and say nothing about it without the secret. */
  tag(purpose: 'entry' | 'interaction', text: string): string {
    return this.derive(`${purpose} ${JSON.stringify(text)}`).toString('base64url', 0, 18);
  }

  /** AES-256-GCM, bound to the leaf's digest: nonce, ciphertext, tag. */
  encrypt(body: string, digest: string): Uint8Array {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.derive('body'), nonce).setAAD(Buffer.from(digest));
    return Buffer.concat([nonce, cipher.update(body), cipher.final(), cipher.getAuthTag()]);
  }

  /** Gives nothing if the body was encrypted under another secret. */
  decrypt(encrypted: Uint8Array, digest: string): string | undefined {
    try {
      const cipher = createDecipheriv(
        'aes-256-gcm',
        this.derive('body'),
        encrypted.subarray(0, NONCE_BYTES),
        {
          authTagLength: TAG_BYTES,
        },
      );
      cipher.setAAD(Buffer.from(digest)).setAuthTag(encrypted.subarray(-TAG_BYTES));
      return Buffer.concat([
        cipher.update(encrypted.subarray(NONCE_BYTES, -TAG_BYTES)),
        cipher.final(),
      ]).toString();
    } catch {
      return undefined;
    }
  }

  private derive(label: string): Buffer {
    return createHmac('sha256', this.secret).update(label).digest();
  }
}
