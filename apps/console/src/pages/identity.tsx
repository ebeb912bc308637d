import { RecordQuery } from '#evidence';
import { Id } from '#hacp';
import { flattened, Name, Section, type TreeNode } from '#view';
import { authorityOf } from '../evidence/authority.js';
import { FilterForm } from '../filters/filter-form.js';
import { parseFilters } from '../filters/filters.js';
import { IfKnown } from '../filters/if-known.js';
import { lastDays, namedPeriods } from '../filters/periods.js';
import { fieldsOf } from '../form-fields.js';
import { Load } from '../load.js';
import { hrefOf } from '../route.js';
import { AsOf } from '../sections/as-of.js';
import { Audit } from '../sections/audit.js';
import { ExportButton } from '../sections/export-button.js';
import { Holders } from '../sections/holders.js';
import { Receipts } from '../sections/receipts.js';
import { Revocations } from '../sections/revocations.js';
import type { PageProps } from './page.js';

const DEFAULT_DAYS = 92;

const Period = RecordQuery.pick({ from: true, to: true, clock: true });
const Params = Period.extend({ id: Id });

const ROLES = {
  person: {
    title: 'Person or organization',
    filter: 'principal',
    kinds: ['decision', 'mandate'],
    holders: 'Who holds their authority now',
    done: 'What was done in their name',
    spendingBy: 'decisionId',
  },
  agent: {
    title: 'Agent',
    filter: 'agent',
    kinds: ['mandate'],
    holders: 'What it holds or has delegated now',
    done: 'What it did',
    spendingBy: 'mandateId',
  },
} as const;

export const PersonPage = (props: PageProps) => <IdentityPage {...props} page="person" />;
export const AgentPage = (props: PageProps) => <IdentityPage {...props} page="agent" />;

/** The period bounds the actions. Authority is shown as it is now, however long ago it was given. */
function IdentityPage({ ledger, params, page }: PageProps & { page: keyof typeof ROLES }) {
  const { title, filter, kinds, holders, done, spendingBy } = ROLES[page];
  const { id, ...asked } = parseFilters(Params, params);
  const period = (asked.from ?? asked.to) ? asked : { ...asked, ...lastDays(DEFAULT_DAYS) };
  const who = { [filter]: id };
  const query = { ...who, ...period };
  // The bundles also hold the chains above what they select.
  const isTheirs = ({ record }: TreeNode) =>
    page === 'person' || (record.type === 'mandate' && [record.subject, record.issuer].includes(id));
  const queries = kinds.map((kind) => ({ ...who, kind }));
  return (
    <>
      <h1>
        <small>{title}</small> <Name id={id} />
      </h1>
      <IfKnown ledger={ledger} query={who}>
        <FilterForm page={page} fixed={{ id }} values={period} fields={['from', 'to', 'clock']} submit="Show">
          <ExportButton
            ledger={ledger}
            query={(form) =>
              form ? { ...who, ...parseFilters(Period, new URLSearchParams(fieldsOf(form))) } : query
            }
          />
          {namedPeriods().map(([name, bounds]) => (
            <a href={hrefOf(page, { id, clock: period.clock, ...bounds })}>{name}</a>
          ))}
        </FilterForm>
        <Audit ledger={ledger} query={query} spendingBy={[spendingBy]} />
        <Section title={holders}>
          <Load get={(task) => authorityOf(ledger, queries, task)}>
            {({ dossier, asOf, isPartial }) => (
              <>
                {isPartial && (
                  <p class="doubt">
                    This view is partial: other Mandates, and compromised keys, may be hidden.
                  </p>
                )}
                <Holders nodes={flattened(dossier.trees(!isPartial)).filter(isTheirs)} dossier={dossier} />
                <AsOf at={asOf} />
              </>
            )}
          </Load>
        </Section>
        <Section title="Revocations in this period">
          <Revocations ledger={ledger} query={query} />
        </Section>
        <Section title={`${done} in this period`}>
          <Receipts ledger={ledger} query={query} />
        </Section>
      </IfKnown>
    </>
  );
}
