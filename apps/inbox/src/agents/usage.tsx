import { usedOnly, type UsageLine } from '#inbox';

/** A Decision's totals, each with a meter. The words say all that the meter shows. */
export const Meters = ({ lines, hasEnded }: { lines: UsageLine[]; hasEnded: boolean }) => (
  <ul class="meters stack tight">
    {lines.map((line) => (
      <li key={line.name} data-state={line.state}>
        <p class="spread">
          <span class="label">{line.label}</span>
          <strong class="text">
            {line.state === 'passed'
              ? 'Over the limit'
              : hasEnded
                ? 'Ended'
                : line.state === 'used up'
                  ? 'Nothing left'
                  : `${line.left} left`}
          </strong>
        </p>
        <progress value={line.share} aria-hidden="true" />
        <p class="hint text">{usedOnly(line)}</p>
      </li>
    ))}
  </ul>
);

/** A Mandate's totals, in fewer lines. */
export const UsageLines = ({ lines, hasEnded }: { lines: UsageLine[]; hasEnded: boolean }) => (
  <>
    {lines.map((line) => (
      <p key={line.name} class="hint text">
        {line.label}: {hasEnded ? usedOnly(line) : line.text}
      </p>
    ))}
  </>
);
