import type { BundleSummary } from './bundle-report.js';

/** A key's name and id, which are enough to recognise it. */
const short = (key: string): string => key.split('+', 2).join('+');

/**
 * Says which key signed a bundle, why it is believed and what has become of it, if the ledger's key has been rotated.
 *
 * @example
 * describeKey(report.summary); // 'signed by log.example+1f3a9c2e, followed from your key log.example+77b0d4a1'
 */
export function describeKey({ verifierKey, rotation }: BundleSummary): string | undefined {
  if (!rotation) return undefined;
  const { pin, replacedBy, endedAt, confirmedBy } = rotation;
  const why =
    pin === undefined
      ? 'which came before your key'
      : pin === verifierKey
        ? 'the key that you gave'
        : `followed from your key ${short(pin)}`;
  const since = endedAt === undefined ? '' : `, and ended at ${endedAt}`;
  const caution =
    endedAt && 'if it was stolen, only a comparison with a later whole log tells this from a forgery';
  return [
    `signed by ${short(verifierKey)}, ${why}`,
    replacedBy && `it has since handed over to ${short(replacedBy)}${since}`,
    confirmedBy ? `its entries are proved to be in the log that ${short(confirmedBy)} signed` : caution,
  ]
    .filter(Boolean)
    .join('; ');
}
