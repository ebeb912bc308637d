import { createPrivateKey } from 'node:crypto';
import type { Command } from 'commander';
import { isObject, parseJson, Refusal, type Signer } from '#hacp';
import { keyPair, type KeyPair } from '#key-pair';
import { jwkOf, type KeyRecord } from '#rules';
import { about, readText } from './input.js';
import { wrongCall } from './output.js';

export interface Identity extends Signer {
  controller: string;
  publicKeyJwk: KeyRecord['publicKeyJwk'];
}

export interface KeyFileOptions {
  keyFile?: string;
  keyId?: string;
  controller?: string;
}

export const withKeyFile = (command: Command): Command =>
  command
    .option('--key-file <file>', 'the private key that signs: a file from keygen, a JWK or a PEM file')
    .option('--key-id <verification-method>', "the key's id, if the file does not name it")
    .option('--controller <identity>', 'whose key it is, if the file does not say');

export const identityOf = (
  controller: string,
  verificationMethod = `${controller}#hacp-1`,
  { publicKey, sign }: KeyPair = keyPair(),
): Identity => ({
  controller,
  verificationMethod,
  publicKeyJwk: jwkOf(publicKey),
  sign,
});

export const publicPartOf = ({ verificationMethod, controller, publicKeyJwk }: Identity): KeyRecord => ({
  verificationMethod,
  controller,
  publicKeyJwk,
});

export async function loadIdentity({ keyFile, keyId, controller }: KeyFileOptions): Promise<Identity> {
  if (!keyFile) throw wrongCall('give the key that signs, with --key-file');
  const text = await readText(keyFile);
  const json = isPem(text) ? {} : about(keyFile, () => parseJson(text));
  const file = isObject(json) ? json : {};
  let pair: KeyPair;
  try {
    pair = keyPair(
      createPrivateKey(
        isPem(text) ? text : { key: isObject(file.privateKeyJwk) ? file.privateKeyJwk : file, format: 'jwk' },
      ),
    );
  } catch {
    throw new Refusal('MALFORMED_KEY', `${keyFile} holds no Ed25519 private key`);
  }
  const id = keyId ?? file.verificationMethod ?? file.kid;
  const owner = controller ?? file.controller;
  if (typeof id !== 'string' || typeof owner !== 'string')
    throw wrongCall(`${keyFile} does not say whose key it is: add --key-id and --controller`);
  return identityOf(owner, id, pair);
}

export const isPem = (text: string): boolean => text.trimStart().startsWith('-----BEGIN');
