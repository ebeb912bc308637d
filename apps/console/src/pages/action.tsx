import { z } from 'zod';
import type { LedgerClient } from '#client';
import { Digest, Refusal } from '#hacp';
import { chainRefOf, summarizeAction, type Entry } from '#rules';
import {
  amountIn,
  Banner,
  DelegationTree,
  Facts,
  factsOf,
  legible,
  Name,
  Note,
  number,
  Section,
  Time,
  Timeline,
} from '#view';
import { actionEventsOf } from '../evidence/action-events.js';
import { digestIn, recordsOf } from '../evidence/action-records.js';
import { authorityOf } from '../evidence/authority.js';
import { entryAt, entryOf } from '../evidence/entries.js';
import { parseFilters } from '../filters/filters.js';
import { Load } from '../load.js';
import { hrefOf } from '../route.js';
import { ActionHistory } from '../sections/action-history.js';
import { AsOf } from '../sections/as-of.js';
import { Audit } from '../sections/audit.js';
import { RawRecord } from '../sections/entry-row.js';
import { ExportButton } from '../sections/export-button.js';
import { Receipts, Unjudged } from '../sections/receipts.js';
import { refuseIfErased } from '../sections/erasures.js';
import type { Task } from '../evidence/fetch-bundle.js';
import type { PageProps } from './page.js';

const Params = z
  .object({ entry: z.string().regex(/^\d{1,14}$/, 'expected a log index'), digest: Digest })
  .partial();

type Envelope = Entry & { kind: 'action-envelope' };

/** One action, found by the log index of any of its records, or by its digest. */
export function ActionPage({ ledger, params }: PageProps) {
  const { entry, digest } = parseFilters(Params, params);
  if ((entry === undefined) === (digest === undefined))
    throw new Refusal('BAD_QUERY', 'this page needs either "entry" or "digest"');
  return (
    <>
      <h1>Action</h1>
      <Load get={(task) => gather(ledger, { entry, digest }, task)}>
        {(found) => found && <Content ledger={ledger} {...found} />}
      </Load>
    </>
  );
}

async function gather(ledger: LedgerClient, { entry: index, digest }: z.infer<typeof Params>, task: Task) {
  const entry =
    index === undefined
      ? (await ledger.search({ actionDigest: digest, limit: 1 })).items.map(entryOf)[0]
      : await entryAt(ledger, Number(index));
  if (!entry && digest !== undefined) await refuseIfErased(ledger, { actionDigest: digest }, task);
  if (!entry)
    throw new Refusal(
      'NOT_FOUND',
      'no record that this token may read is that action: it is hidden, erased or was never logged',
    );
  const actionDigest = digestIn(entry);
  if (actionDigest === undefined) {
    // A finding can also be about a Decision or a Mandate.
    const id = chainRefOf(entry);
    if (id === undefined) throw new Refusal('NOT_FOUND', `entry ${entry.index} is no action`);
    return void location.replace(hrefOf('decision', { id }));
  }
  if (actionDigest !== (digest ?? actionDigest))
    throw new Refusal('UNEXPECTED_ANSWER', "the ledger's answer is about another action");
  const [{ items }, followed, records] = await Promise.all([
    ledger.search({ actionDigest, kind: 'action-envelope', limit: 1 }),
    actionEventsOf(ledger, entry.kind === 'receipt' ? [entry] : []),
    recordsOf(ledger, actionDigest),
  ]);
  const envelope = items
    .map(entryOf)
    .find((each): each is Envelope => each.kind === 'action-envelope' && digestIn(each) === actionDigest);
  const receipt = entry.kind === 'receipt' ? entry.record : undefined;
  return { actionDigest, envelope, receipt, followed, records };
}

function Content({
  ledger,
  actionDigest,
  envelope,
  receipt,
  followed,
  records,
}: { ledger: LedgerClient } & NonNullable<Awaited<ReturnType<typeof gather>>>) {
  const { mandateId } = summarizeAction({ envelope: envelope?.record, receipt }, () => undefined);
  const query = { actionDigest };
  const named = receipt?.mandateRef;
  return (
    <>
      {receipt && (
        <>
          <Unjudged cause={followed.unjudged} />
          <Timeline events={followed.events} />
          <RawRecord record={receipt} />
        </>
      )}
      {envelope && named !== undefined && named !== envelope.record.mandateRef && (
        <Banner tone="unsure">
          <p>
            This Receipt names {named === '' ? 'no Mandate' : <Name named="authority" id={named} />}. The
            chain below is the one that its envelope names, which is what the agent signed.
          </p>
        </Banner>
      )}
      <Audit ledger={ledger} query={query} />
      <Section title="What the agent signed">
        {envelope ? (
          <Signed {...envelope} />
        ) : (
          <Note>The envelope is not recorded, or this token may not read it.</Note>
        )}
        <p class="small note">
          Action digest <code>{actionDigest}</code>
        </p>
      </Section>
      <ActionHistory ledger={ledger} actionDigest={actionDigest} records={records} />
      <Section title="Chain of authority">
        {mandateId === undefined ? (
          <Note>It names no Mandate.</Note>
        ) : (
          <Chain ledger={ledger} id={mandateId} />
        )}
      </Section>
      <Section title="All Receipts for this action">
        <Receipts ledger={ledger} query={query} />
      </Section>
      <div class="actions">
        <ExportButton ledger={ledger} query={() => query} />
      </div>
    </>
  );
}

function Signed({ record, index }: Envelope) {
  const { type, target, parameters } = record.action;
  const amount = amountIn(summarizeAction({ envelope: record }, () => undefined));
  const others = factsOf(parameters).filter(([name]) => name !== 'amount' || amount === undefined);
  return (
    <div class="card rows">
      <Facts
        items={[
          ['Action', <strong>{legible(type)}</strong>],
          ['Amount', amount && <strong>{amount}</strong>],
          ['Target', legible(target, 2000)],
          ['Parameters', others.length > 0 && <Facts items={others} />],
          ['Agent', <Name named="agent" id={record.agent} />],
          ['Signed at', <Time at={record.createdAt} />],
          [
            'Envelope',
            <>
              <code>{legible(record.id)}</code>, entry {number(index)}
            </>,
          ],
        ]}
      />
      <RawRecord record={record} />
    </div>
  );
}

const Chain = ({ ledger, id }: { ledger: LedgerClient; id: string }) => (
  <Load get={(task) => authorityOf(ledger, [{ id, kind: 'mandate' }], task)}>
    {({ dossier, asOf, isPartial }) =>
      dossier.record(id) ? (
        <>
          <Note>As it stands now. The audit above judges it as it stood at the time of each Receipt.</Note>
          <DelegationTree
            nodes={dossier
              .trees(!isPartial)
              .filter(({ record, children }) => record.type === 'mandate' || children.length > 0)}
          />
          <AsOf at={asOf} />
        </>
      ) : (
        <Note>
          The Mandate <Name id={id} /> is not recorded, or this token may not read it.
        </Note>
      )
    }
  </Load>
);
