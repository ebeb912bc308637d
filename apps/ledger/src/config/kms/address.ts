import type { z } from 'zod';

/** A key of a Transit engine. */
export interface KmsAddress {
  /** The host and the port. */
  host: string;
  mount: string;
  key: string;
  /** Unset where the URL leaves it open, which only one on loopback does. */
  tls?: boolean;
}

const FORM =
  /^vault(?:\+(https?))?:\/\/([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?\/(?:((?:\w[\w.-]*\/)*\w[\w.-]*)\/)?(\w[\w.-]*)\/?$/i;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/i;

/** `vault://HOST[:PORT]/[MOUNT/]KEY`. The error does not quote the text, in case someone has put a token in it. */
export function parseKmsAddress(text: string, context: z.RefinementCtx): KmsAddress {
  const [, scheme, name = '', port = '8200', mount = 'transit', key = ''] = FORM.exec(text.trim()) ?? [];
  const host = `${name}:${port}`;
  if (!key || !URL.canParse(`http://${host}`))
    context.addIssue('expected vault://HOST[:PORT]/[MOUNT/]KEY, with no login or query');
  const tls = scheme ? scheme.toLowerCase() === 'https' : LOOPBACK.test(name) ? undefined : true;
  return { host, mount, key, tls };
}
