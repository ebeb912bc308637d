import type { Broker } from '#kafka';
import { badSetting, type Config } from '../../config/config.js';

export function namesOf({ kafkaPrefix: prefix }: Config) {
  return {
    feed: `${prefix}.revocations`,
    findings: `${prefix}.findings`,
    records: `${prefix}.records`,
    coop: `${prefix}.coop`,
    group: `${prefix}.ledger`,
  };
}

export const deadLettersOf = (topic: string): string => `${topic}.dlq`;

/** kafkajs and its codecs are loaded only by a ledger that uses Kafka. */
export async function openBroker(config: Config): Promise<Broker> {
  const {
    kafkaBrokers: brokers,
    kafkaTlsCa: ca,
    kafkaTlsCert: cert,
    kafkaTlsKey: key,
    kafkaSaslMechanism: mechanism,
  } = config;
  if (!brokers) throw badSetting('kafkaBrokers', 'not set');
  const ssl = (config.kafkaTls ?? Boolean(ca ?? cert)) && { ca, cert, key };
  const sasl = mechanism && {
    mechanism: mechanism as 'plain',
    username: config.kafkaSaslUsername ?? '',
    password: config.kafkaSaslPassword ?? '',
  };
  return new (await import('#kafka')).Broker({ brokers, ssl, sasl });
}
