import { parseVerifierKey, TlogError } from '#tlog';
import { checkOpening } from './bundle-checkpoint.js';
import { linesOfBundle } from './bundle-file.js';
import type { BundleSummary } from './bundle-report.js';
import { laterStepsOf } from './bundle-rotations.js';
import { KeyHistory } from './key-history.js';
import type { Line } from './lines.js';
import { historyOf, type Trust } from './trust.js';

/** A bundle's lines, of which the first can be looked at before they are read. Its source is opened once, when needed. */
export class BundleLines {
  private opened?: { batches: AsyncGenerator<Line[], void>; first: Promise<Line | undefined> };

  constructor(private readonly source: () => AsyncIterable<Uint8Array>) {}

  open(): NonNullable<BundleLines['opened']> {
    if (this.opened) return this.opened;
    const batches = linesOfBundle(this.source());
    return (this.opened = { batches, first: batches.next().then(({ value }) => value?.[0]) });
  }

  /** Closes the source, if a fault has left part of it unread. */
  async close(): Promise<void> {
    await this.opened?.batches.return().catch(() => undefined);
  }
}

/**
 * Whom to believe about a bundle that will be compared with a whole log. A key that comes before every pin proves nothing
 * by itself. But a pinned key signs for the whole log, and the comparison proves that the bundle is a part of that.
 */
export async function trustForPart(part: BundleLines, whole: BundleLines, trust: Trust): Promise<Trust> {
  const openingOf = async (lines: BundleLines) => checkOpening(await lines.open().first, trust, {});
  const isUnknown = await openingOf(part).then(
    () => false,
    (error: unknown) => error instanceof TlogError && error.code === 'NOTE_KEY_UNKNOWN',
  );
  // Any other fault is met again, and reported, when the bundle is verified.
  const opening = isUnknown ? await openingOf(whole).catch(() => undefined) : undefined;
  const earlier = opening?.rotations.filter(({ step }) => step === 'handover') ?? [];
  if (earlier.length === 0) return trust;
  return { keys: earlier.map(({ from }) => parseVerifierKey(from)), verify: trust.verify };
}

/** Holds the first bundle's key to what the whole log says of it, and notes that in its summary. */
export async function checkKeyAgainst(
  part: BundleSummary,
  whole: BundleSummary,
  trust: Trust,
): Promise<void> {
  // The comparison refuses two bundles of different logs.
  if (!whole.rotation || firstKeyOf(part) !== firstKeyOf(whole)) return;
  const { firstKey, steps } = whole.rotation;
  const { verifierKey: key, size, asOf, rotation } = part;
  const claimed = [...steps, ...(rotation?.steps ?? [])];
  const believed = await historyOf(trust, claimed);
  const history = await new KeyHistory([parseVerifierKey(firstKey)]).follow(
    [...claimed, ...believed.steps],
    trust.verify,
  );
  history.check(parseVerifierKey(key), { size, asOf });
  const isConfirmed = whole.verifierKey !== key && whole.rotation.endedAt === undefined;
  part.rotation = {
    firstKey,
    pin: believed.believes(key) ? believed.pinOf(key) : undefined,
    steps: rotation?.steps ?? [],
    ...laterStepsOf(key, history),
    confirmedBy: isConfirmed ? whole.verifierKey : undefined,
  };
}

/** Names a log, whichever of its keys has signed. */
export const firstKeyOf = ({ rotation, verifierKey }: BundleSummary): string =>
  rotation?.firstKey ?? verifierKey;
