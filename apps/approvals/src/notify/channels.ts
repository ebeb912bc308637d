import { isIP } from 'node:net';
import { AddressGuard, hostOf } from '#webhooks';
import type { People } from '../people/index.js';
import { badSetting, type Settings } from '../settings.js';
import type { Channel } from './channel.js';
import { MailChannel } from './mail-channel.js';
import { WebhookChannel } from './webhook-channel.js';

export const CHANNELS = Symbol('Channels');

/** The channels that the operator has set up. */
export async function openChannels(settings: Settings, people: People): Promise<Channel[]> {
  const { smtpUrl: server, mailFrom: from, webhookUrl, webhookSecret } = settings;
  const channels: Channel[] = [];
  if (server && from) {
    const addressOf = async (person: string) => (await people.profileOf(person)).email;
    channels.push(
      await MailChannel.open({ server, from, quietMs: settings.mailQuietSeconds * 1000, addressOf }),
    );
  }
  if (webhookUrl && webhookSecret) {
    const guard = new AddressGuard(settings.webhookAllow, undefined, 'LEDGER_APPROVALS_WEBHOOK_ALLOW');
    const host = hostOf(new URL(webhookUrl));
    // Any other name is checked at each connection, so that a name server's outage cannot stop the start.
    if (isIP(host) || host === 'localhost')
      await guard.addressesOf(host).catch((error: Error) => {
        throw badSetting('webhookUrl', error.message);
      });
    channels.push(new WebhookChannel(webhookUrl, webhookSecret, guard));
  }
  return channels;
}
