import type { SignInInfo } from '#api';
import { badSetting, type Config } from '../../config/config.js';
import type { SignIn } from './sign-in.js';

/** Injects an `OptionalSignIn`. */
export const SIGN_IN = Symbol('SignIn');

/** Null if sign-in is not set up. */
export type OptionalSignIn = SignIn | null;

/** Nothing, if sign-in is not set up. */
export function signInInfoOf(config: Config): SignInInfo | undefined {
  const { oidcIssuer: issuer, oidcAudience: audience, oidcClientId: clientId, oidcScope: scope } = config;
  if (issuer === undefined || audience === undefined) return undefined;
  const deviceClientId = config.oidcDeviceClientId ?? clientId;
  if (audience === clientId || audience === deviceClientId)
    throw badSetting(
      'oidcAudience',
      "it is a client's id, which is the audience of that client's ID tokens: give the API an audience of its own",
    );
  return { issuer, audience, clientId, deviceClientId, scope };
}
