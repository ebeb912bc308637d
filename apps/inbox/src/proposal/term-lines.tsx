import type { TermLine } from '#inbox';
import { Badge } from '../parts/page.js';

const ORIGINS = {
  said: <Badge>From your words</Badge>,
  changed: <Badge tone="brand">Set by you</Badge>,
  guessed: <Badge tone="warn">Guessed</Badge>,
};

/** Lines whose text is already safe to show. They run left to right, whatever script a value is in. */
export const TermLines = ({ lines }: { lines: TermLine[] }) => (
  <dl class="terms rows">
    {lines.map(({ path, label, text, origin, quote, caution }) => (
      <div key={path} class={origin} data-path={path}>
        <dt>
          <span class="text">{label}</span>
          {origin && ORIGINS[origin]}
        </dt>
        <dd>
          <p class={`text value ${path.startsWith('/constraints/max') ? 'figure' : ''}`}>
            {text || '(empty)'}
          </p>
          {quote && (
            <p class="hint">
              {origin === 'guessed' ? 'Guessed from' : 'Read from'} “<bdi class="text">{quote}</bdi>”
            </p>
          )}
          {caution && <p class="hint">{caution}</p>}
        </dd>
      </div>
    ))}
  </dl>
);
