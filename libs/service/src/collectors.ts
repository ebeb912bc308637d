import { Counter, Gauge, Registry } from 'prom-client';
import { withDeadline } from './scheduling/index.js';

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

const READ_MS = 2000;

export type Sample = [labels: Record<string, string>, value: number];
type Read<T> = () => T | Promise<T>;

/** Metrics that are read, at the time of the scrape, from the parts that know them. */
export class Collectors {
  private readonly registry = new Registry();

  constructor(private readonly prefix: string) {
    this.gauge('resident_memory_bytes', 'Memory in use', () => process.memoryUsage.rss());
  }

  text(): Promise<string> {
    return this.registry.metrics();
  }

  /** A value that cannot be had is NaN, so that an outage does not look like zero. */
  gauge(name: string, help: string, read: Read<number | undefined>): void {
    const collect = async () => gauge.set((await inTime(read, name)) ?? NaN);
    const gauge: Gauge = new Gauge({ name: this.prefix + name, help, registers: [this.registry], collect });
  }

  /** Series with labels. They are left out while they cannot be had, since nobody knows then which there are. */
  labelled(
    type: 'gauge' | 'counter',
    name: string,
    help: string,
    labelNames: string[],
    read: Read<Sample[]>,
  ): void {
    const collect = async () => {
      const samples = (await inTime(read, name)) ?? [];
      metric.reset();
      for (const [labels, value] of samples) metric.inc(labels, value);
    };
    const options = { name: this.prefix + name, help, labelNames, registers: [this.registry], collect };
    const metric: Counter | Gauge = type === 'counter' ? new Counter(options) : new Gauge(options);
  }
}

const inTime = <T>(read: Read<T>, name: string): Promise<T | undefined> =>
  withDeadline(Promise.resolve(read()), READ_MS, name).catch(() => undefined);

/** Lets the metrics of one scrape share one read. */
export function shared<T>(read: () => Promise<T>): () => Promise<T> {
  let reading: Promise<T> | undefined;
  return () => (reading ??= read().finally(() => (reading = undefined)));
}
