import type { LedgerClient, LoggedRecord } from '#client';
import type { RecordQuery } from '#evidence';
import { signerOf, Verdict } from '#hacp';
import { chainRefOf, claimedTimeOf, isHacp, Kind } from '#rules';
import { Badge, Note, Table, Time } from '#view';
import { entryOf } from './entries.js';
import { ExportButton } from './export-button.js';
import { fieldsOf, hrefOf, Load } from './load.js';

const PAGE_SIZE = 25;

export function SearchPage({
  ledger,
  params: { cursor, ...filters },
}: {
  ledger: LedgerClient;
  params: Record<string, string>;
}) {
  const { from, to } = filters;
  const inUtc = (local?: string) => local && `${local}:00`.slice(0, 19) + 'Z';
  const query = { ...filters, from: inUtc(from), to: inUtc(to) } as RecordQuery;
  const choice = (name: string, label: string, options: readonly string[], none = 'any') => (
    <label>
      {label}
      <select name={name} defaultValue={filters[name]}>
        <option value="">{none}</option>
        {options.map((option) => (
          <option selected={option === filters[name]}>{option}</option>
        ))}
      </select>
    </label>
  );
  return (
    <>
      <h1>Search</h1>
      <form role="search" onSubmit={(event) => (location.hash = hrefOf('search', fieldsOf(event)))}>
        <label>
          Id
          <input name="id" defaultValue={filters.id} />
        </label>
        <label>
          Party
          <input name="party" defaultValue={filters.party} />
        </label>
        {choice(
          'kind',
          'Kind',
          Kind.options.filter((kind) => kind !== 'coop'),
        )}
        {choice('verdict', 'Verdict', Verdict.options)}
        <label>
          From (UTC)
          <input name="from" type="datetime-local" defaultValue={from} />
        </label>
        <label>
          To (UTC)
          <input name="to" type="datetime-local" defaultValue={to} />
        </label>
        {choice('clock', 'Which time', ['claimed'], 'recorded')}
        <div class="actions">
          <button class="main">Search</button>
          <ExportButton ledger={ledger} query={query} />
        </div>
      </form>
      <Load get={() => ledger.search({ ...query, cursor, order: 'desc', limit: PAGE_SIZE })}>
        {({ items, next }) => (
          <>
            {items.length === 0 ? (
              <Note>No record matches.</Note>
            ) : (
              <Table
                columns={[
                  'Entry',
                  'Kind',
                  'Id',
                  'Signed for',
                  'Claimed (UTC)',
                  'Recorded (UTC)',
                  'Inclusion',
                ]}
              >
                {items.map((logged) => (
                  <Row logged={logged} />
                ))}
              </Table>
            )}
            <div class="actions">
              {cursor && <a href={hrefOf('search', filters)}>Newest</a>}
              {next && <a href={hrefOf('search', { ...filters, cursor: next })}>Older</a>}
            </div>
          </>
        )}
      </Load>
    </>
  );
}

/** The client returns a record only after checking its inclusion proof. */
function Row({ logged }: { logged: LoggedRecord }) {
  const entry = entryOf(logged);
  const ref = chainRefOf(entry);
  return (
    <tr>
      <td class="figure">{entry.index}</td>
      <td class="figure">
        {entry.kind} {entry.kind === 'receipt' && <Badge state={entry.record.verdict} />}
      </td>
      <td>
        {ref ? (
          <a class="id" href={hrefOf('decision', { id: ref })}>
            {logged.id}
          </a>
        ) : (
          <code>{logged.id}</code>
        )}
        <details class="impact">
          <summary>Record</summary>
          <pre>{JSON.stringify(entry.record, null, 2)}</pre>
        </details>
      </td>
      <td>{isHacp(entry) ? signerOf(entry.record) : 'the operator'}</td>
      <td>
        <Time at={claimedTimeOf(entry)} />
      </td>
      <td>
        <Time at={entry.recordedAt} />
      </td>
      <td>
        <Badge state="VERIFIED" />
      </td>
    </tr>
  );
}
