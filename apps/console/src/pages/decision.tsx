import { useEffect } from 'preact/hooks';
import { z } from 'zod';
import type { LedgerClient } from '#client';
import { Id, Refusal, type Decision } from '#hacp';
import { DelegationTree, Section } from '#view';
import { authorityOf, type Authority } from '../evidence/authority.js';
import { unlessNotFound } from '../evidence/entries.js';
import type { Task } from '../evidence/fetch-bundle.js';
import { parseFilters } from '../filters/filters.js';
import { Load } from '../load.js';
import { AsOf } from '../sections/as-of.js';
import { Audit } from '../sections/audit.js';
import { CitedEvidence } from '../sections/cited-evidence.js';
import { refuseIfErased } from '../sections/erasures.js';
import { ExportButton } from '../sections/export-button.js';
import { Receipts } from '../sections/receipts.js';
import { Revocations } from '../sections/revocations.js';
import type { PageProps } from './page.js';

const Params = z.object({ id: Id, cursor: z.string().optional() });

/** `id` may be a Mandate's. If its Decision cannot be read, the page shows what lies under the Mandate. */
export function DecisionPage({ ledger, params }: PageProps) {
  const { id, cursor } = parseFilters(Params, params);
  async function decisionOf(task: Task) {
    const chain = await ledger.chain(id).catch(unlessNotFound);
    if (!chain || (!chain.decision && chain.mandates.length === 0)) {
      await refuseIfErased(ledger, { under: id }, task);
      throw new Refusal('NOT_FOUND', 'no Decision or Mandate that this token may read has that id');
    }
    return chain.decision;
  }
  return (
    <>
      <h1>Decision</h1>
      <Load get={decisionOf}>{(decision) => <Content {...{ ledger, id, cursor, decision }} />}</Load>
    </>
  );
}

interface Props {
  ledger: LedgerClient;
  id: string;
  cursor?: string;
  decision: Decision | null;
}

function Content({ ledger, id, cursor, decision }: Props) {
  const query = decision ? { decision: decision.id } : { under: id };
  const queries = (['decision', 'mandate'] as const).map((kind) => ({ ...query, kind }));
  return (
    <>
      <div class="actions">
        <button onClick={() => document.getElementById('timeline')?.focus()}>Go to the timeline</button>
        <ExportButton ledger={ledger} query={() => query} />
      </div>
      <Load get={(task) => authorityOf(ledger, queries, task)}>
        {(authority) => (
          <>
            <Tree {...authority} id={id} decision={decision} />
            <Section title="Revocations">
              <Revocations
                ledger={ledger}
                query={query}
                known={authority.dossier.cutoffs(Date.parse(authority.asOf))}
              />
            </Section>
          </>
        )}
      </Load>
      {decision && decision.evidence.length > 0 && (
        <Section title="What the Decision cites">
          <CitedEvidence ledger={ledger} decision={decision} />
        </Section>
      )}
      {decision && (
        <Audit ledger={ledger} query={{ decision: decision.id }} spendingBy={['decisionId', 'mandateId']} />
      )}
      <div id="timeline" tabIndex={-1}>
        <Section title="Timeline">
          <Receipts ledger={ledger} query={query} cursor={cursor} />
        </Section>
      </div>
    </>
  );
}

function Tree({ dossier, asOf, isPartial, id, decision }: Authority & Pick<Props, 'id' | 'decision'>) {
  useEffect(() => document.querySelector('.node[aria-current]')?.scrollIntoView({ block: 'nearest' }), []);
  const trees = dossier.trees(!isPartial);
  const own = trees.filter(({ record }) => record.id === decision?.id);
  // A Mandate can name this Decision and hang elsewhere. A Decision with nothing under it here only supersedes this one.
  const strays = trees.filter(
    (tree) => !own.includes(tree) && (tree.record.type === 'mandate' || tree.children.length > 0),
  );
  return (
    <>
      {own.length > 0 && (
        <DelegationTree nodes={own} isPartial={isPartial} marked={id === decision?.id ? undefined : id} />
      )}
      {strays.length > 0 && <DelegationTree nodes={strays} isPartial marked={id} />}
      <AsOf at={asOf} />
    </>
  );
}
