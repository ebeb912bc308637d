import type { Overview } from '#client';
import { BarChart, counted, Note, number } from '#view';

const SERIES = [
  { name: 'ALLOW', fill: 'solid' },
  { name: 'REVIEW', fill: 'dots' },
  { name: 'DENY', fill: 'stripes' },
] as const;

export const VerdictChart = ({
  verdicts: { buckets, stepMs, receipts, outliers = 0 },
}: Pick<Overview, 'verdicts'>) => (
  <>
    <BarChart
      label="Receipts"
      stepMs={stepMs}
      series={SERIES.map((each) => ({
        ...each,
        total: number(buckets.reduce((sum, bucket) => sum + bucket[each.name], 0)),
      }))}
      bars={buckets.map((bucket) => ({
        start: bucket.start,
        parts: SERIES.map(({ name }) => ({ size: bucket[name], text: number(bucket[name]) })),
      }))}
    />
    <Note>
      The newest {counted(receipts, 'Receipt')} that this token may read, as counted by the server, by the
      time that each claims.
      {outliers > 0 && ` Not drawn: ${counted(outliers, 'Receipt')} dated far from the others.`}
    </Note>
  </>
);
