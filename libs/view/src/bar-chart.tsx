import { counted } from '#plural';
import { Table } from './parts.js';
import { utc } from './words.js';

/** Each has a pattern of its own, so that a chart can be read without colour. */
export type Fill = 'solid' | 'dots' | 'stripes';

export interface Series {
  name: string;
  fill: Fill;
  /** The total, in words. */
  total: string;
}

export interface Bar {
  start: number;
  /** One for each series, from the bottom up. `text` is exact, and `size` only sets the height. */
  parts: { size: number; text: string }[];
}

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const percent = (fraction: number): string => `${(100 * fraction).toFixed(2)}%`;
const HOUR_MS = 3_600_000;

/** The patterns that every chart of a page refers to. Put it in the page once. */
export const ChartPatterns = () => (
  <svg class="patterns" aria-hidden="true">
    <pattern id="dots" width="5" height="5" patternUnits="userSpaceOnUse">
      <circle cx="2.5" cy="2.5" r="1.2" />
    </pattern>
    <pattern id="stripes" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
      <rect width="2.5" height="5" />
    </pattern>
  </svg>
);

/** Stacked bars, and the same figures as a table. It is laid out in percentages and never scaled, so its text keeps its size. */
export function BarChart({
  label,
  series,
  bars,
  stepMs,
}: {
  label: string;
  series: Series[];
  bars: Bar[];
  stepMs: number;
}) {
  const heightOf = (parts: Bar['parts']) => parts.reduce((sum, { size }) => sum + size, 0);
  const tallest = Math.max(...bars.map(({ parts }) => heightOf(parts))) || 1;
  const unit = 10 ** Math.floor(Math.log10(tallest));
  const ceiling = 2 * unit * Math.ceil(tallest / unit / 2);
  const timeOf = (time: number) => utc(time).slice(0, stepMs < 24 * HOUR_MS ? -3 : -9);
  return (
    <figure class="card">
      <figcaption class="legend">
        <strong>
          {label}, {eachStep(stepMs)}
        </strong>
        {series.map(({ name, fill, total }) => (
          <span>
            <svg width="12" height="12" aria-hidden="true">
              <rect class={fill} width="12" height="12" />
            </svg>{' '}
            {name} {total}
          </span>
        ))}
      </figcaption>
      <div class="plot">
        <svg class="chart" role="img" aria-label={`${label} over time`}>
          {[0, 0.5, 1].map((level) => (
            <>
              <line x2="100%" y1={percent(1 - level)} y2={percent(1 - level)} />
              <text x="-8" y={percent(1 - level)} dy="4" text-anchor="end">
                {compact.format(level * ceiling)}
              </text>
            </>
          ))}
          {bars.map(({ start, parts }, i) =>
            series.map(({ name, fill }, level) => {
              const { size = 0, text = '' } = parts[level] ?? {};
              return (
                size > 0 && (
                  <rect
                    class={fill}
                    {...columnAt(i, bars.length)}
                    y={percent(1 - heightOf(parts.slice(0, level + 1)) / ceiling)}
                    height={percent(size / ceiling)}
                  >
                    <title>{`${timeOf(start)}: ${name} ${text}`}</title>
                  </rect>
                )
              );
            }),
          )}
        </svg>
        <p class="axis">
          <span>{timeOf(bars[0]?.start ?? 0)}</span> <span>{timeOf((bars.at(-1)?.start ?? 0) + stepMs)}</span>
        </p>
      </div>
      <details>
        <summary>As a table</summary>
        <Table
          columns={['From (UTC)', ...series.map(({ name }) => name)]}
          figures={series.map(({ name }) => name)}
          rows={bars.map(({ start, parts }) => ({
            cells: [timeOf(start), ...parts.map(({ text }) => text)],
          }))}
        />
      </details>
    </figure>
  );
}

/** The largest action of each period, beside a dashed line at the limit. */
export function LimitChart({ largest, limit, label }: { largest: number[]; limit?: number; label: string }) {
  const ceiling = 1.1 * Math.max(limit ?? 0, ...largest) || 1;
  const level = percent(1 - (limit ?? 0) / ceiling);
  return (
    <svg class="spark" role="img" aria-label={label}>
      {largest.map(
        (size, i) =>
          size > 0 && (
            <rect
              class={size > (limit ?? Infinity) ? 'stripes' : 'solid'}
              {...columnAt(i, largest.length)}
              y={percent(1 - size / ceiling)}
              height={percent(size / ceiling)}
            />
          ),
      )}
      {limit !== undefined && <line x2="100%" y1={level} y2={level} />}
    </svg>
  );
}

function columnAt(i: number, count: number): { x: string; width: string } {
  const width = Math.min(0.08, 0.75 / count);
  return { x: percent((i + 0.5) / count - width / 2), width: percent(width) };
}

function eachStep(stepMs: number): string {
  const [size, noun] =
    stepMs < HOUR_MS ? [60_000, 'minute'] : stepMs < 24 * HOUR_MS ? [HOUR_MS, 'hour'] : [24 * HOUR_MS, 'day'];
  return stepMs === size ? `per ${noun}` : `per ${counted(stepMs / size, noun)}`;
}
