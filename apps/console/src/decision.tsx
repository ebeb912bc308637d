import type { LedgerClient, LoggedInteraction } from '#client';
import { isObject, Refusal } from '#hacp';
import { Badge, DelegationTree, Dossier, Facts, inWords, Note, Section, Time, Timeline } from '#view';
import { checkBundle } from './check-bundle.js';
import { eventsOf } from './entries.js';
import { ExportButton } from './export-button.js';
import { hrefOf, Load } from './load.js';

const RECEIPTS_A_PAGE = 50;

/** The tree comes as bundles, so that every signature, proof and status in it is checked here. `id` may be a Mandate's. */
async function gather(ledger: LedgerClient, id: string) {
  const { decision } = await ledger.chain(id);
  if (!decision)
    throw new Refusal('NOT_FOUND', "that Mandate's Decision is not recorded, or this token may not read it");
  const dossier = new Dossier();
  let linked = 0;
  for (const kind of ['decision', 'mandate'] as const) {
    const report = await checkBundle(
      ledger.bundle({ decision: decision.id, kind }),
      ledger.trust.keys,
      dossier,
    );
    if (!report.authentic)
      throw new Refusal(report.error.code, `the ledger's answer is not authentic: ${report.error.message}`);
    linked ||= report.summary.linkedEvidence.filter(({ decisionId }) => decisionId === decision.id).length;
  }
  const exchanges = linked > 0 ? (await ledger.interactions({ decision: decision.id })).items : [];
  const [tree, ...others] = dossier
    .trees()
    .sort((a, b) => Number(b.record.id === decision.id) - Number(a.record.id === decision.id));
  const strays = others.filter(({ record }) => record.type === 'mandate');
  return {
    id: decision.id,
    trees: tree ? [tree, ...strays] : strays,
    cutoffs: dossier.events(),
    linked,
    exchanges,
  };
}

export const DecisionPage = ({
  ledger,
  params: { id: asked = '', cursor },
}: {
  ledger: LedgerClient;
  params: Record<string, string>;
}) => (
  <>
    <h1>Decision</h1>
    <Load get={() => gather(ledger, asked)}>
      {({ id, trees, cutoffs, linked, exchanges }) => (
        <>
          <div class="actions">
            <ExportButton ledger={ledger} query={{ decision: id }} />
            <button onClick={() => document.getElementById('timeline')?.focus()}>Go to the timeline</button>
          </div>
          <DelegationTree nodes={trees} />
          {linked > 0 && (
            <Section title="What the person was asked">
              {exchanges.length > 0 ? (
                exchanges.map((exchange) => <Exchange exchange={exchange} />)
              ) : (
                <Note>
                  The exchange that this Decision rests on is erased, or this token may not read it.
                </Note>
              )}
            </Section>
          )}
          <div id="timeline" tabIndex={-1}>
            <Section title="Timeline">
              <Load
                key={cursor}
                get={() =>
                  ledger.search({
                    decision: id,
                    kind: 'receipt',
                    order: 'desc',
                    limit: RECEIPTS_A_PAGE,
                    cursor,
                  })
                }
              >
                {({ items, next }) => (
                  <>
                    {items.length + cutoffs.length === 0 ? (
                      <Note>No Receipt or revocation yet.</Note>
                    ) : (
                      <Timeline events={[...eventsOf(items), ...cutoffs]} />
                    )}
                    <div class="actions">
                      {cursor && <a href={hrefOf('decision', { id: asked })}>Newest Receipts</a>}
                      {next && <a href={hrefOf('decision', { id: asked, cursor: next })}>Older Receipts</a>}
                    </div>
                  </>
                )}
              </Load>
            </Section>
          </div>
        </>
      )}
    </Load>
  </>
);

function Exchange({
  exchange: { reason, act, outcome, value, correction, startedAt },
}: {
  exchange: LoggedInteraction;
}) {
  const { label, options, min, max, unit = '', mimeType, fields } = isObject(act?.shape) ? act.shape : {};
  const keys = Array.isArray(fields) && fields.map((field) => (isObject(field) ? field.key : ''));
  const choices =
    options ??
    mimeType ??
    (keys || (min !== undefined && `${inWords(min)} to ${inWords(max)} ${inWords(unit)}`));
  return (
    <div class="card rows">
      <Facts
        items={[
          [
            'Question',
            [label, isObject(reason) ? reason.thinking : reason].filter(Boolean).map(inWords).join(': ') ||
              'none',
          ],
          [
            'Asked',
            <>
              <Time at={startedAt} />
              {choices ? `, for ${inWords(choices)}` : ''}
            </>,
          ],
          [
            'Answer',
            <>
              <Badge state={outcome} /> {value !== undefined && inWords(value)}
            </>,
          ],
          ['Correction', correction ?? 'none'],
        ]}
      />
    </div>
  );
}
