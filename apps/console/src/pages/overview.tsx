import { z } from 'zod';
import type { Overview } from '#client';
import { counted, Note, number, Section } from '#view';
import { parseFilters } from '../filters/filters.js';
import { Load } from '../load.js';
import { RecentErasures } from '../sections/erasures.js';
import { Freshness } from '../sections/freshness.js';
import { OpenFindings } from '../sections/open-findings.js';
import { Revocations } from '../sections/revocations.js';
import { VerdictChart } from '../sections/verdict-chart.js';
import type { PageProps } from './page.js';

export function OverviewPage({ ledger, params }: PageProps) {
  parseFilters(z.object({}), params);
  return (
    <>
      <h1>Overview</h1>
      <Load get={() => Promise.all([ledger.checkpoint(), ledger.overview()])}>
        {([checkpoint, { freshness, witnesses, verdicts }]) => (
          <>
            <div class="cards">
              <div class="card">
                <h2>Log size</h2>
                <p class="big">{number(checkpoint.size)}</p>
                <details>
                  <summary>Latest checkpoint, ✓ signed</summary>
                  <pre>{checkpoint.note}</pre>
                </details>
              </div>
              <div class="card">
                <h2>Revocation feed</h2>
                <p class="big">{counted(freshness.count, 'item')}</p>
                <Freshness statement={freshness} />
              </div>
              <Witnesses witnesses={witnesses} size={checkpoint.size} />
            </div>
            <Section title="Open violations">
              <OpenFindings ledger={ledger} query={{ severity: 'violation' }} limit={3} />
            </Section>
            <Section title="Verdicts over time">
              {verdicts.receipts === 0 ? (
                <Note>No Receipt that this token may read.</Note>
              ) : (
                <VerdictChart verdicts={verdicts} />
              )}
            </Section>
            <Section title="Recent revocations">
              <Revocations ledger={ledger} kinds={['revocation', 'party-revocation', 'key-change']} />
            </Section>
            <RecentErasures ledger={ledger} />
          </>
        )}
      </Load>
    </>
  );
}

const Witnesses = ({ witnesses, size: logSize }: Pick<Overview, 'witnesses'> & { size: number }) => (
  <div class="card">
    <h2>Witnesses</h2>
    <p class="big">
      {witnesses.length === 0
        ? 'None'
        : `${witnesses.filter(({ size = 0 }) => size >= logSize).length} of ${witnesses.length} current`}
    </p>
    {witnesses.length === 0 && <Note>Nobody else cosigns this log.</Note>}
    {witnesses.map(({ name, size }) => (
      <Note>
        {name}: {size === undefined ? 'has not answered' : `size ${number(size)}, says the server`}
      </Note>
    ))}
  </div>
);
