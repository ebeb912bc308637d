import { uptime } from 'node:os';
import { Unavailable } from '#api';

const TOLERANCE_MS = 5000;

export interface TimeSources {
  wall: () => number;
  /** Never set, but it stops while the machine sleeps. */
  steady: () => number;
  /** Runs on through sleep, but is coarse and slow to read. */
  sinceBoot: () => number;
}

const SYSTEM: TimeSources = {
  wall: () => Date.now(),
  steady: () => performance.now(),
  sinceBoot: () => uptime() * 1000,
};

/** The wall clock, checked against a monotonic one. It never runs backwards, and after a jump it goes on by elapsed time. */
export class Clock {
  private anchor: { wall: number; steady: number };
  private readonly bootedAt: number;
  private latest = 0;
  private jump = 0;

  constructor(private readonly sources = SYSTEM) {
    this.anchor = { wall: sources.wall(), steady: sources.steady() };
    this.bootedAt = this.anchor.wall - sources.sinceBoot();
  }

  now(): number {
    const [wall, steady] = [this.sources.wall(), this.sources.steady()];
    const drift = wall - (this.anchor.wall + steady - this.anchor.steady);
    const sound =
      Math.abs(drift) <= TOLERANCE_MS ||
      Math.abs(wall - this.sources.sinceBoot() - this.bootedAt) <= TOLERANCE_MS;
    if (sound) this.anchor = { wall, steady };
    this.jump = sound ? 0 : drift;
    return (this.latest = Math.max(this.latest, Math.floor(wall - this.jump)));
  }

  /** After a jump nobody can tell which time was right, so no statement that carries a time may be signed. */
  assertSound(): void {
    if (this.jump === 0) return;
    const moved = `${Math.round(Math.abs(this.jump) / 1000)} s ${this.jump > 0 ? 'forwards' : 'backwards'}`;
    throw new Unavailable(
      'CLOCK_JUMPED',
      `the system clock jumped ${moved}; set it back, or restart if it is now right`,
    );
  }
}
