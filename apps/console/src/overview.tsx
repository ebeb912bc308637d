import type { LedgerClient } from '#client';
import { counted, Note, number, Section, Time, Timeline } from '#view';
import { VerdictChart } from './chart.js';
import { eventsOf } from './entries.js';
import { Load } from './load.js';

const RECENT = 10;

async function gather(ledger: LedgerClient) {
  const kinds = ['revocation', 'party-revocation', 'key-change'] as const;
  const [checkpoint, overview, ...pages] = await Promise.all([
    ledger.checkpoint(),
    ledger.overview(),
    ...kinds.map((kind) => ledger.search({ kind, order: 'desc', limit: RECENT })),
  ]);
  const revocations = eventsOf(pages.flatMap(({ items }) => items))
    .sort((a, b) => b.index - a.index)
    .slice(0, RECENT);
  return { checkpoint, revocations, ...overview };
}

export const OverviewPage = ({ ledger }: { ledger: LedgerClient }) => (
  <>
    <h1>Overview</h1>
    <Load get={() => gather(ledger)}>
      {({ checkpoint, freshness, witnesses, verdicts, revocations }) => (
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
              <Note>
                ✓ Fresh at <Time at={freshness.asOf} />, for{' '}
                {(Date.parse(freshness.expiresAt) - Date.parse(freshness.asOf)) / 1000} s
              </Note>
            </div>
            <div class="card">
              <h2>Witnesses</h2>
              <p class="big">
                {witnesses.length === 0
                  ? 'None'
                  : `${witnesses.filter(({ size = 0 }) => size >= checkpoint.size).length} of ${witnesses.length} current`}
              </p>
              {witnesses.length === 0 && <Note>Nobody else cosigns this log.</Note>}
              {witnesses.map(({ name, size }) => (
                <Note>
                  {name}: {size === undefined ? 'has not answered' : `size ${number(size)}, says the server`}
                </Note>
              ))}
            </div>
          </div>
          <Section title="Verdicts over time">
            {verdicts.receipts === 0 ? (
              <Note>No Receipts yet.</Note>
            ) : (
              <>
                <VerdictChart verdicts={verdicts} />
                <Note>
                  The newest {counted(verdicts.receipts, 'Receipt')} that this token may read, as counted by
                  the server.
                </Note>
              </>
            )}
          </Section>
          <Section title="Recent revocations">
            {revocations.length === 0 ? <Note>No revocations yet.</Note> : <Timeline events={revocations} />}
          </Section>
        </>
      )}
    </Load>
  </>
);
