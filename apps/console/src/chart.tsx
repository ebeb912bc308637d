import type { Overview } from '#client';
import { number, Table, utc } from '#view';

const VERDICTS = ['ALLOW', 'REVIEW', 'DENY'] as const;
const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [1100, 220, 52, 10, 194];

/** Stacked bars. Each verdict has a pattern of its own, and the same figures follow as a table. */
export function VerdictChart({ verdicts: { buckets, stepMs } }: Pick<Overview, 'verdicts'>) {
  const tallest = Math.max(...buckets.map((bucket) => bucket.ALLOW + bucket.REVIEW + bucket.DENY));
  const unit = 10 ** Math.floor(Math.log10(tallest));
  const ceiling = 2 * Math.ceil((Math.ceil(tallest / unit) * unit) / 2);
  const y = (n: number) => BOTTOM - (n / ceiling) * (BOTTOM - TOP);
  const slot = (WIDTH - LEFT) / buckets.length;
  const bar = Math.min(80, slot * 0.75);
  const minute = (time: number) => utc(time).slice(0, -3);
  return (
    <div class="card">
      <div class="legend">
        {VERDICTS.map((verdict) => (
          <span>
            <svg width="14" height="14" aria-hidden="true">
              <rect class={verdict} width="14" height="14" />
            </svg>{' '}
            {verdict} {number(buckets.reduce((sum, bucket) => sum + bucket[verdict], 0))}
          </span>
        ))}
      </div>
      <svg class="chart" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label="Verdicts over time">
        <pattern id="dots" width="5" height="5" patternUnits="userSpaceOnUse">
          <circle cx="2.5" cy="2.5" r="1.2" />
        </pattern>
        <pattern
          id="stripes"
          width="5"
          height="5"
          patternUnits="userSpaceOnUse"
          patternTransform="rotate(45)"
        >
          <rect width="2.5" height="5" />
        </pattern>
        {[0, ceiling / 2, ceiling].map((n) => (
          <>
            <line x1={LEFT} x2={WIDTH} y1={y(n)} y2={y(n)} />
            <text x={LEFT - 8} y={y(n) + 4} text-anchor="end">
              {number(n)}
            </text>
          </>
        ))}
        {buckets.flatMap((bucket, i) =>
          VERDICTS.map((verdict, level) => {
            const top = VERDICTS.slice(0, level + 1).reduce((sum, each) => sum + bucket[each], 0);
            return (
              bucket[verdict] > 0 && (
                <rect
                  class={verdict}
                  x={LEFT + i * slot + (slot - bar) / 2}
                  width={bar}
                  y={y(top)}
                  height={BOTTOM - y(bucket[verdict])}
                >
                  <title>{`${minute(bucket.start)}: ${bucket[verdict]} ${verdict}`}</title>
                </rect>
              )
            );
          }),
        )}
        <text x={LEFT} y={HEIGHT - 6}>
          {minute(buckets[0]?.start ?? 0)}
        </text>
        <text x={WIDTH} y={HEIGHT - 6} text-anchor="end">
          {minute((buckets.at(-1)?.start ?? 0) + stepMs)}
        </text>
      </svg>
      <details>
        <summary>As a table</summary>
        <Table columns={['From (UTC)', ...VERDICTS]}>
          {buckets.map((bucket) => (
            <tr>
              <td>{minute(bucket.start)}</td>
              {VERDICTS.map((verdict) => (
                <td>{bucket[verdict]}</td>
              ))}
            </tr>
          ))}
        </Table>
      </details>
    </div>
  );
}
