import { ReceiverInfo, type ReceiverList } from '#api';
import { groupBy } from '#rules';
import { shared, type Collectors, type Sample } from '#service';
import type { Receivers } from '../../features/feed/index.js';

/** These come from the state, so every replica gives the same values. A mirror's id changes at each start, so it is no label. */
export function collectReceivers(metrics: Collectors, receivers: Receivers): void {
  const list = shared(() => receivers.list());
  metrics.labelled('gauge', 'receivers', 'Mirrors and feed tokens, by state', ['state'], async () => {
    const byState = groupBy((await list()).items, ({ state }) => state);
    return ReceiverInfo.shape.state.options.map((state): Sample => [{ state }, byState.of(state).length]);
  });

  const labels = ['token', 'name'];
  const about = "that a token's slowest mirror lacks, silent ones apart";
  metrics.labelled('gauge', 'receiver_lag_items', `Feed items ${about}`, labels, async () => {
    const all = await list();
    return slowestByToken(all).map(([token, count]): Sample => [token, Math.max(0, all.count - count)]);
  });
  metrics.labelled(
    'gauge',
    'receiver_lag_seconds',
    `Age of the first feed item ${about}`,
    labels,
    async () => {
      const all = await list();
      const samples: Sample[] = [];
      for (const [token, count] of slowestByToken(all)) {
        const since = count < all.count ? await receivers.recordedAt(count) : undefined;
        samples.push([token, since ? Math.max(0, Date.now() - Date.parse(since)) / 1000 : 0]);
      }
      return samples;
    },
  );
}

function slowestByToken({ items }: ReceiverList): Sample[] {
  const reporting = items.filter(({ state }) => state === 'current' || state === 'behind');
  return [...groupBy(reporting, ({ token }) => token.id)].map(([token, mirrors]) => [
    { token, name: mirrors[0]?.token.name ?? '' },
    Math.min(...mirrors.map(({ count = 0 }) => count)),
  ]);
}
