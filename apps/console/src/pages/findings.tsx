import { useEffect, useReducer, useState } from 'preact/hooks';
import { FindingQuery, type LedgerClient } from '#client';
import { Badge, Banner, capitalized, counted, FindingList, legible, Note, Section, Time } from '#view';
import { LiveFindings } from '../evidence/live-findings.js';
import { Failure } from '../feedback.js';
import { FilterForm } from '../filters/filter-form.js';
import { parseFilters } from '../filters/filters.js';
import { IfKnown } from '../filters/if-known.js';
import { Load } from '../load.js';
import { NoneOpen } from '../sections/none-open.js';
import type { PageProps } from './page.js';

const Params = FindingQuery.omit({ state: true });

export function FindingsPage({ ledger, params }: PageProps) {
  const query = parseFilters(Params, params);
  return (
    <>
      <h1>Findings</h1>
      <FilterForm
        page="findings"
        values={query}
        fields={['principal', 'agent', 'receiver', 'severity']}
        more={['action', 'from', 'to', 'clock', 'actionDigest', 'decision']}
        submit="Filter"
      />
      <IfKnown ledger={ledger} query={query}>
        <Load get={() => LiveFindings.open(ledger, query)}>
          {(live) => <Lists {...{ ledger, query, live }} />}
        </Load>
      </IfKnown>
    </>
  );
}

function Lists({ ledger, query, live }: { ledger: LedgerClient; query: FindingQuery; live: LiveFindings }) {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const [failure, setFailure] = useState<Error>();
  useEffect(() => {
    const following = new AbortController();
    void live.follow(following.signal, () => redraw(undefined));
    return () => following.abort();
  }, []);

  const { lists, outage } = live;
  const counts = [...lists].map(
    ([severity, { items, next }]) =>
      `${next ? 'more than ' : ''}${counted(items.length, `open ${severity}`)}`,
  );
  return (
    <>
      {outage ? (
        <Outage {...outage} />
      ) : (
        <p role="status">
          <Badge tone="plain" label="live" /> {capitalized(counts.join(', and '))}.{' '}
          <span class="note">
            This list is the ledger's word. Open a finding's evidence to check it here.
          </span>
        </p>
      )}
      {[...lists].map(([severity, { items, next }]) => (
        <Section key={severity} title={`${capitalized(severity)}s`}>
          {items.length > 0 && <FindingList findings={items} />}
          {items.length === 0 &&
            !next &&
            (outage ? (
              <Note>None was open before the interruption.</Note>
            ) : (
              <NoneOpen ledger={ledger} query={{ ...query, severity }} />
            ))}
          {next && (
            <div class="actions">
              <button
                onClick={() =>
                  void live
                    .addOlder(severity)
                    .then(() => setFailure(undefined), setFailure)
                    .finally(() => redraw(undefined))
                }
              >
                Older {severity}s
              </button>
            </div>
          )}
        </Section>
      ))}
      {failure && <Failure error={failure} />}
    </>
  );
}

const Outage = ({ cause, since, isFinal }: NonNullable<LiveFindings['outage']>) => (
  <Banner tone="bad" title={isFinal ? 'No longer live' : 'Not live: reconnecting'}>
    <p>
      Changes since about <Time at={since} /> are missing below: {legible(cause.message, 1000)}
    </p>
  </Banner>
);
