import { usedOnly, type UsageLine } from '#inbox';

interface Props {
  lines: UsageLine[];
  hasEnded: boolean;
}

function leftOf({ state, left }: UsageLine, hasEnded: boolean): string {
  if (state === 'passed') return 'Over the limit';
  if (hasEnded) return 'Ended';
  return state === 'used up' ? 'Nothing left' : `${left} left`;
}

/** What is used and left of each total. The words say all that a meter shows. */
export const Meters = ({ lines, hasEnded }: Props) => (
  <div class="meters stack tight" role="group" aria-label="Used and left, for all actions together">
    {lines.map((line) => (
      <div key={line.name} data-state={line.state}>
        <p class="spread">
          <span class="label">{line.label}</span>
          <strong class="text">{leftOf(line, hasEnded)}</strong>
        </p>
        <progress value={line.share} aria-hidden="true" />
        <p class="hint text">{usedOnly(line)}</p>
      </div>
    ))}
    {!hasEnded && lines.some(({ isBoundedAbove }) => isBoundedAbove) && (
      <p class="hint">It shares the totals above it with other agents, which leaves it less.</p>
    )}
  </div>
);
