import { Banner, Time } from '#view';
import { useHasExpired } from '../expiry.js';

const STALE_MS = 5 * 60_000;

/** Dates what was signed. A tab can stay open for days, and a server can play back an old answer, so its age is flagged. */
export function AsOf({ at }: { at: string }) {
  const hasExpired = useHasExpired(Date.parse(at) + STALE_MS, STALE_MS);
  return hasExpired ? (
    <Banner tone="unsure">
      <p>
        This may be out of date: it is as of <Time at={at} />. <a href={location.hash}>Load again</a>
      </p>
    </Banner>
  ) : (
    <p class="small note">
      Checked in this browser, as of <Time at={at} />.
    </p>
  );
}
