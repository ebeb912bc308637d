import { createHash, randomUUID } from 'node:crypto';
import { WEBHOOK_LIMITS, type FindingItem } from '#api';
import { targetOf, type FeedItem } from '#rules';
import { jsonWithin } from './shorten.js';

/** Room for the members around `data`. */
const ENVELOPE_BYTES = 200;

/** Something that happened, whichever webhook it goes to. */
export interface Occurrence {
  type: string;
  timestamp: string;
  /** The entry that caused it or, for a finding, the last one of that batch. */
  index: number;
  /** What it is about. Events about one thing are delivered in order. */
  subject: string;
  data: object;
}

/** An event as one webhook is sent it, the same on each attempt. */
export interface Message extends Pick<Occurrence, 'type' | 'index' | 'subject'> {
  eventId: string;
  body: string;
}

/** Only an open finding has its severity as its type, so that a retraction cannot be mistaken for a new violation. */
export const ofFinding = (item: FindingItem): Occurrence => ({
  type: item.state === 'open' ? item.severity : `finding.${item.state}`,
  timestamp: item.changedAt,
  index: item.logSize - 1,
  subject: item.id,
  data: item,
});

/** Stands for the findings that an erasure entry has ended and that get no event of their own. `item` is the first of them. */
export const ofErasure = ({ erasure, severity, logSize, changedAt }: FindingItem): Occurrence => ({
  type: 'findings.erased',
  timestamp: changedAt,
  index: logSize - 1,
  subject: `erasure ${erasure}`,
  data: { erasure, severity, logSize },
});

/** Any writer can log a void revocation of anything. It never takes effect, so it is no event. */
export function ofFeedItem(item: FeedItem): Occurrence | undefined {
  if (item.standing === 'void') return undefined;
  const type = item.standing === 'pending' ? 'revocation.pending' : 'revocation';
  return { type, timestamp: item.recordedAt, index: item.index, subject: targetOf(item), data: item };
}

export const ofTest = (webhookId: string, index: number): Occurrence => ({
  type: 'webhook.test',
  timestamp: new Date().toISOString(),
  index,
  subject: webhookId,
  data: { webhookId, index, nonce: randomUUID() },
});

/** The id is a hash of the content, so every replica gives an event the same one, after a restart or a replay too. */
export function messageOf(webhookId: string, { type, timestamp, index, subject, data }: Occurrence): Message {
  const json = jsonWithin(data, WEBHOOK_LIMITS.webhookBodyBytes - ENVELOPE_BYTES);
  const body = `{"type":"${type}","timestamp":"${timestamp}","data":${json}}`;
  return { eventId: `evt_${hashOf(webhookId + body)}`, type, index, subject: hashOf(subject), body };
}

const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);
