import { MAX_CLOCK_LEAD_MS, validUntil, type FreshnessStatement } from '#evidence';
import { Badge, Time } from '#view';
import { useHasExpired } from '../expiry.js';

/** Says "fresh" only while the statement holds, by this browser's clock. */
export function Freshness({ statement }: { statement: FreshnessStatement }) {
  const expiresAt = validUntil(statement);
  const hasExpired = useHasExpired(expiresAt, expiresAt - Date.parse(statement.asOf));

  if (Date.parse(statement.asOf) > Date.now() + MAX_CLOCK_LEAD_MS)
    return (
      <p>
        <Badge tone="unsure" label="clocks differ" /> Signed at <Time at={statement.asOf} />, which is in this
        browser's future.
      </p>
    );
  return hasExpired ? (
    <p>
      <Badge tone="unsure" label="expired" /> at <Time at={statement.expiresAt} />.{' '}
      <a href="#/">Load again</a>
    </p>
  ) : (
    <p>
      <Badge tone="good" label="fresh" /> until <Time at={statement.expiresAt} />
    </p>
  );
}
