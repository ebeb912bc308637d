import { createHmac } from 'node:crypto';
import { decrypt, encrypt } from '../../config/aes-gcm.js';

/** Everything that depends on one session's secret. */
export class SessionCipher {
  constructor(private readonly secret: Uint8Array) {}

  /** 144 bits that stand for some text, and say nothing about it without the secret. */
  tag(purpose: 'entry' | 'interaction', text: string): string {
    return this.derive(`${purpose} ${JSON.stringify(text)}`).toString('base64url', 0, 18);
  }

  /** AES-256-GCM, bound to the leaf's digest: nonce, ciphertext, tag. */
  encrypt(body: string, digest: string): Uint8Array {
    return encrypt(this.derive('body'), Buffer.from(body), digest);
  }

  /** Gives nothing if the body was encrypted under another secret. */
  decrypt(encrypted: Uint8Array, digest: string): string | undefined {
    return decrypt(this.derive('body'), encrypted, digest)?.toString();
  }

  private derive(label: string): Buffer {
    return createHmac('sha256', this.secret).update(label).digest();
  }
}
