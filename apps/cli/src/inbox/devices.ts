import { renderUnicodeCompact } from 'uqr';
import { INBOX_PATH, keyWithCode, type Devices, type Invite } from '#approvals';
import { Refusal } from '#hacp';
import { localTime } from '#inbox';
import { wrongCall } from '../output.js';
import { brief, inert, listed, sentence } from './layout.js';
import type { Person } from './person.js';

/** The service's address and the secret, from a link that `inviteLink` made. */
export function readInviteLink(link: string): { url: string; invite: string } {
  const [url, invite, ...more] = link.trim().split(`/${INBOX_PATH}#/invite/`);
  if (!url || !invite || more.length > 0)
    throw wrongCall(`give the whole invite link, in quotes. It holds /${INBOX_PATH}#/invite/`);
  return { url, invite };
}

/** A waiting key's code is left out: it proves something only if it is read off the new device. */
export const deviceLines = ({ identity }: Person, { keys, waiting }: Devices, width: number): string[] => [
  ...keys.flatMap(({ key, label }) => {
    const isThis = key.publicKeyJwk.x === identity.publicKeyJwk.x;
    const state = key.compromisedSince
      ? 'stolen'
      : key.retiredAt
        ? 'retired'
        : isThis
          ? 'this key'
          : 'in use';
    return listed(
      state.padEnd(9),
      `${brief(key.verificationMethod, 200)}${label ? `  "${brief(label)}"` : ''}`,
      width,
    );
  }),
  ...waiting.flatMap(({ label, createdAt }) =>
    listed('waiting  ', `"${brief(label)}", since ${localTime(createdAt)}`, width),
  ),
  ...(waiting.length > 0
    ? sentence('To admit a device, give the code that its own screen shows.', width)
    : []),
];

/** The link is not wrapped, so that it can be copied. A phone can sign only over HTTPS, so only then is there a QR code. */
export function inviteLines({ url, expiresAt }: Invite, isTerminal: boolean): string[] {
  const { href } = URL.parse(url) ?? {};
  if (!href || !/^https?:\S{1,1000}$/.test(href))
    throw new Refusal('UNEXPECTED_ANSWER', 'the invite is not a link');
  return [
    ...(isTerminal && href.startsWith('https:') ? renderUnicodeCompact(href).split('\n') : []),
    inert(href),
    `Open it on the new device by ${localTime(expiresAt)}.`,
    'Then admit that device, with the code that it shows.',
  ];
}

/** Vouches for the waiting key whose code this is. The code is worked out here, so the service cannot swap the key. */
export async function admit({ inbox }: Person, code: string): Promise<{ devices: Devices; words: string }> {
  const found = keyWithCode((await inbox.devices()).waiting, code);
  if (!found) throw new Refusal('NOT_FOUND', 'no waiting device has that code. Nothing was admitted');
  return {
    devices: await inbox.admit(found.key),
    words: `Admitted "${brief(found.label)}". It can now sign in your name.`,
  };
}
