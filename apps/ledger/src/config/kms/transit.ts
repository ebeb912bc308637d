import { readFileSync } from 'node:fs';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { z } from 'zod';
import { Unavailable } from '#api';
import { badSetting, variableOf, type Config } from '../config.js';
import type { KmsAddress } from './address.js';

const DEFAULT_TIMEOUT_SECONDS = 10;
const MAX_ANSWER_BYTES = 65_536;

const Plaintext = z.object({ plaintext: z.base64().length(44) });
const DataKey = Plaintext.extend({ ciphertext: z.string().regex(/^[\x21-\x7e]+$/) });
const Answer = z.object({ data: z.unknown().optional(), errors: z.array(z.string()).optional() });

/** The two calls that the ledger makes to Vault's Transit engine. Neither sends Vault a secret of the ledger's. */
export class Transit {
  constructor(
    private readonly address: KmsAddress,
    private readonly config: Config,
  ) {}

  get keyName(): string {
    return `${this.address.mount}/${this.address.key}`;
  }

  /** A new 256-bit key, in clear and encrypted. Unlike `encrypt`, this call never creates a Transit key whose name was mistyped. */
  async newDataKey(): Promise<{ key: Buffer; ciphertext: string }> {
    const { plaintext, ciphertext } = await this.call('datakey/plaintext', { bits: 256 }, DataKey);
    return { key: Buffer.from(plaintext, 'base64'), ciphertext };
  }

  async decrypt(ciphertext: string): Promise<Buffer> {
    return Buffer.from((await this.call('decrypt', { ciphertext }, Plaintext)).plaintext, 'base64');
  }

  private async call<T>(operation: string, body: object, schema: z.ZodType<T>): Promise<T> {
    const path = `${this.address.mount}/${operation}/${this.address.key}`;
    const token = this.token();
    const { status, text } = await this.post(path, body, token);
    const answer = Answer.safeParse(jsonIn(text)).data;
    const data = schema.safeParse(answer?.data).data;
    if (status === 200 && data) return data;

    const said = (answer?.errors ?? []).join('; ').replace(/\s+/g, ' ').trim().slice(0, 300);
    if (/is sealed/i.test(said)) throw this.failure('is sealed');
    if (/key not found/.test(said)) throw this.failure(`has no Transit key ${this.keyName}`);
    if (status === 403 && !token)
      throw this.failure(`wants a token: set VAULT_TOKEN or ${variableOf('kmsTokenFile')}`);
    if (status === 403) {
      const why = /invalid token/.test(said) ? 'is unknown or has expired' : `may not "update" ${path}`;
      throw this.failure(`denied the token, which ${why}`);
    }
    if (status === 404 && answer) throw this.failure(`has no Transit engine at ${this.address.mount}/`);
    if (/HTTP request to an HTTPS server/.test(text))
      throw this.failure('speaks TLS: begin its URL with vault+https://');
    // A redirect is not followed, so that the token goes only where the operator said.
    if (status >= 300 && status < 400) throw this.failure('redirects to another node: name the active one');
    throw this.failure(said ? `answered ${status}: ${said}` : `answered ${status}, and not as Transit does`);
  }

  private async post(path: string, body: object, token?: string): Promise<{ status: number; text: string }> {
    const { vaultNamespace, vaultCacert, kmsTimeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = this.config;
    const tls = this.address.tls ?? vaultCacert !== undefined;
    const signal = AbortSignal.timeout(kmsTimeoutSeconds * 1000);
    const headers = {
      'content-type': 'application/json',
      // Vault Proxy can be set to demand it.
      'x-vault-request': 'true',
      ...(token && { 'x-vault-token': token }),
      ...(vaultNamespace && { 'x-vault-namespace': vaultNamespace }),
    };
    const options = { method: 'POST', headers, signal, agent: false, ...(tls && this.tlsOptions()) };
    const url = `${tls ? 'https' : 'http'}://${this.address.host}/v1/${path}`;
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) =>
        (tls ? httpsRequest : httpRequest)(url, options, resolve)
          .on('error', reject)
          .end(JSON.stringify(body)),
      );
      let text = '';
      for await (const chunk of response.setEncoding('utf8'))
        if ((text += chunk as string).length > MAX_ANSWER_BYTES) break;
      return { status: response.statusCode ?? 0, text };
    } catch (error) {
      throw this.failure(signal.aborted ? `did not answer in ${kmsTimeoutSeconds} s` : causeOf(error));
    }
  }

  /** The file is read for each call, since Vault Agent replaces it. With no token, a Vault Proxy may add its own. */
  private token(): string | undefined {
    const setting = this.config.kmsTokenFile === undefined ? 'vaultToken' : 'kmsTokenFile';
    const token = (this.read('kmsTokenFile') ?? this.config.vaultToken)?.trim();
    if (token === undefined || /^[\x21-\x7e]+$/.test(token)) return token;
    throw badSetting(setting, 'expected one token and nothing else, in ASCII or UTF-8');
  }

  private tlsOptions(): RequestOptions {
    return {
      ca: this.read('vaultCacert'),
      cert: this.read('vaultClientCert'),
      key: this.read('vaultClientKey'),
      servername: this.config.vaultTlsServerName,
    };
  }

  private read(
    setting: 'kmsTokenFile' | 'vaultCacert' | 'vaultClientCert' | 'vaultClientKey',
  ): string | undefined {
    const path = this.config[setting];
    try {
      return path === undefined ? undefined : readFileSync(path, 'utf8');
    } catch (error) {
      // The path is not quoted, in case it is the token itself.
      throw badSetting(
        setting,
        `cannot read the file that it names (${(error as NodeJS.ErrnoException).code})`,
      );
    }
  }

  private failure(what: string): Unavailable {
    return new Unavailable('KMS_UNAVAILABLE', `Vault at ${this.address.host} ${what}`);
  }
}

function causeOf(error: unknown): string {
  const { code = '', message } = error as NodeJS.ErrnoException;
  if (/wrong version number|packet length too long/.test(message))
    return 'does not speak TLS: if plain HTTP is meant, begin its URL with vault+http://';
  if (/SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(code))
    return `has a certificate that is not trusted (${code}): name its CA, in PEM, in VAULT_CACERT`;
  if (/alert (certificate required|bad certificate|unknown ca)/.test(message))
    return 'wants a client certificate that it trusts: set VAULT_CLIENT_CERT and VAULT_CLIENT_KEY';
  if (code.startsWith('ERR_OSSL_'))
    return `was not called, since VAULT_CLIENT_CERT and VAULT_CLIENT_KEY are not a certificate and its key, in PEM (${code})`;
  return `cannot be reached: ${message.trim() || code}`;
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
