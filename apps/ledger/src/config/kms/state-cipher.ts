import { Unavailable } from '#api';
import { decrypt, encrypt } from '../aes-gcm.js';
import { damaged } from './envelope.js';

const SECRET_BYTES = 32;
/** Begins the name in a wrapped Co-Op row. A release that knows no wrapping finds no such row, and so never takes its bytes for a key. */
const WRAPPED = 'wrapped:';

/** The name that the key of submitters' pseudonyms is wrapped under. */
export const PSEUDONYM_KEY = 'the pseudonym key';

interface SessionSecret {
  session: string;
  secret: Uint8Array | null;
}

/**
 * Turns the state's secrets into what is stored, and back. With a data key it encrypts them in this process, and so
 * needs no Vault. Without one they are stored as they are. Each is bound to its row, and opens in no other.
 */
export class StateCipher {
  readonly #dataKey?: Uint8Array;

  constructor(dataKey?: Uint8Array) {
    this.#dataKey = dataKey;
  }

  /** For a secret of 32 bytes. */
  wrap(name: string, secret: Uint8Array): Uint8Array {
    return this.#dataKey ? encrypt(this.#dataKey, secret, name) : secret;
  }

  unwrap(name: string, stored: Uint8Array): Uint8Array {
    return this.#dataKey || stored.length !== SECRET_BYTES ? this.open(name, stored) : stored;
  }

  /** Every name that these Co-Op sessions' rows can have. */
  sessionRowNames(sessions: readonly string[]): string[] {
    return sessions.flatMap((session) => [session, WRAPPED + session]);
  }

  /** Whether a Co-Op row of this name is in the form that this cipher writes. */
  ownsRowName(name: string): boolean {
    return name.startsWith(WRAPPED) === Boolean(this.#dataKey);
  }

  wrapSession<Row extends SessionSecret>({ ...row }: Row): Row {
    row.secret &&= this.wrap(`the key of the Co-Op session ${row.session}`, row.secret);
    return this.#dataKey ? { ...row, session: WRAPPED + row.session } : row;
  }

  unwrapSession<Row extends SessionSecret>({ ...row }: Row): Row {
    if (row.session.startsWith(WRAPPED)) row.session = row.session.slice(WRAPPED.length);
    row.secret &&= this.unwrap(`the key of the Co-Op session ${row.session}`, row.secret);
    return row;
  }

  /** A webhook's settings are wrapped whole, since its URL may hold a password too. */
  wrapSettings(id: string, json: string): string {
    if (!this.#dataKey) return json;
    return WRAPPED + encrypt(this.#dataKey, Buffer.from(json), `the webhook ${id}`).toString('base64');
  }

  unwrapSettings(id: string, stored: string): string {
    if (!this.#dataKey && !stored.startsWith(WRAPPED)) return stored;
    return this.open(`the webhook ${id}`, Buffer.from(stored.slice(WRAPPED.length), 'base64')).toString();
  }

  private open(name: string, stored: Uint8Array): Buffer {
    if (!this.#dataKey)
      throw new Unavailable('KMS_UNAVAILABLE', `${name} is wrapped: restart this replica with LEDGER_KMS`);
    const secret = decrypt(this.#dataKey, stored, name);
    if (secret) return secret;
    throw damaged(name, ', or this replica has run since before hacp-ledger secrets unwrap');
  }
}
