import { createHmac, randomBytes } from 'node:crypto';
import type { State } from '#storage';
import { PSEUDONYM_KEY, type StateCipher } from '../../config/kms/index.js';

/** Names a subject in the log, which is kept for ever and shown to others. Without the key, nobody can test a guess. */
export class Pseudonyms {
  private constructor(private readonly key: Uint8Array) {}

  /** The key is in the state, so replicas share it and backups hold it. Of two replicas that race to make it, both read the winner's. */
  static async open(state: State, cipher: StateCipher): Promise<Pseudonyms> {
    await state
      .insertInto('pseudonym_key')
      .values({ id: 1, secret: cipher.wrap(PSEUDONYM_KEY, randomBytes(32)) })
      .onConflict((row) => row.doNothing())
      .execute();
    const { secret } = await state.selectFrom('pseudonym_key').select('secret').executeTakeFirstOrThrow();
    return new Pseudonyms(cipher.unwrap(PSEUDONYM_KEY, secret));
  }

  of(issuer: string, subject: string): string {
    const digest = createHmac('sha256', this.key)
      .update(JSON.stringify([issuer, subject]))
      .digest('hex');
    return `oidc_${digest.slice(0, 32)}`;
  }
}
