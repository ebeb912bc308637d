import { z } from 'zod';
import { RecordQuery } from '#evidence';
import { EntryTable, Note } from '#view';
import { actionEventsOf } from '../evidence/action-events.js';
import { entryOf } from '../evidence/entries.js';
import { FilterForm } from '../filters/filter-form.js';
import { parseFilters } from '../filters/filters.js';
import { IfKnown } from '../filters/if-known.js';
import { fieldsOf } from '../form-fields.js';
import { Load } from '../load.js';
import { hrefOf } from '../route.js';
import { entryRowOf } from '../sections/entry-row.js';
import { ExportButton } from '../sections/export-button.js';
import { Unjudged } from '../sections/receipts.js';
import type { PageProps } from './page.js';

const PAGE_SIZE = 25;

const Params = RecordQuery.extend({ cursor: z.string().optional() });

export function SearchPage({ ledger, params }: PageProps) {
  const { cursor, ...query } = parseFilters(Params, params);
  const { party, ...others } = query;
  async function search() {
    const page = await ledger.search({ ...query, cursor, order: 'desc', limit: PAGE_SIZE });
    return { ...page, ...(await actionEventsOf(ledger, page.items.map(entryOf))) };
  }
  return (
    <>
      <h1>Search</h1>
      <FilterForm
        page="search"
        values={query}
        fields={['principal', 'agent', 'receiver', 'action', 'kind', 'verdict', 'from', 'to']}
        more={['clock', 'id', 'actionDigest', 'party', 'decision', 'mandate', 'under']}
        submit="Search"
      >
        <ExportButton
          ledger={ledger}
          query={(form) => (form ? parseFilters(RecordQuery, new URLSearchParams(fieldsOf(form))) : query)}
        />
      </FilterForm>
      {party !== undefined && (
        <p class="doubt">
          Party selects only what it signed or is named in, which leaves out the Receipts of its actions.
          Search for it <a href={hrefOf('search', { ...others, agent: party })}>as an agent</a> or{' '}
          <a href={hrefOf('search', { ...others, principal: party })}>as a principal</a>.
        </p>
      )}
      <Load get={search}>
        {({ items, next, events, unjudged }) => (
          <>
            <Unjudged cause={unjudged} />
            {items.length > 0 ? (
              <>
                <EntryTable rows={items.map((logged) => entryRowOf(logged, events))} />
                <p class="small note">Newest first. Each record is proved to be in the log.</p>
              </>
            ) : (
              <IfKnown ledger={ledger} query={query}>
                <Note>No {cursor && 'older'} record that this token may read matches these filters.</Note>
              </IfKnown>
            )}
            <div class="actions">
              {cursor && <a href={hrefOf('search', query)}>Newest</a>}
              {next && <a href={hrefOf('search', { ...query, cursor: next })}>Older</a>}
            </div>
          </>
        )}
      </Load>
    </>
  );
}
