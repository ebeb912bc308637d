import {
  Badges,
  counted,
  Facts,
  inWords,
  Issuer,
  legible,
  limitsOf,
  LinkTo,
  Name,
  Note,
  Reasons,
  Table,
  Time,
  type Dossier,
  type TreeNode,
} from '#view';

/** Who holds what authority now. What has ended is folded away, but a claim that never held is not. */
export function Holders({ nodes, dossier }: { nodes: TreeNode[]; dossier: Dossier }) {
  const mandates = nodes.filter(({ record }) => record.type === 'mandate');
  const held = mandates.filter(({ holds }) => holds === 'yes');
  const ended = mandates.filter(({ holds, isInvalid }) => holds === 'no' && !isInvalid);
  const doubtful = mandates.filter(
    ({ holds, isInvalid }) => isInvalid || (holds !== 'yes' && holds !== 'no'),
  );
  const decisions = nodes.filter(({ record }) => record.type === 'decision');
  const table = (some: TreeNode[]) => (
    <Table
      columns={['State', 'Authority', 'Until (UTC)']}
      figures={['Until (UTC)']}
      rows={some.map((node) => rowOf(node, dossier))}
    />
  );
  const folded = (some: TreeNode[], title: string) =>
    some.length > 0 && (
      <details>
        <summary>{title}</summary>
        {table(some)}
      </details>
    );
  return (
    <>
      {held.length > 0 ? (
        table(held)
      ) : (
        <Note>No Mandate that this token may read is known to be in force.</Note>
      )}
      {doubtful.length > 0 && (
        <>
          <h3>Invalid, incomplete or not yet valid</h3>
          {table(doubtful)}
        </>
      )}
      {folded(ended, `${counted(ended.length, 'Mandate')} that ${ended.length === 1 ? 'has' : 'have'} ended`)}
      {folded(decisions, counted(decisions.length, 'Decision'))}
    </>
  );
}

function rowOf({ record, states, isInvalid }: TreeNode, dossier: Dossier) {
  const isMandate = record.type === 'mandate';
  const decision = isMandate ? dossier.record(record.decisionRef) : record;
  const { intent, principal } = decision?.type === 'decision' ? decision : {};
  return {
    key: record.id,
    tone: isInvalid ? ('bad' as const) : undefined,
    cells: [
      <Badges states={states} />,
      <>
        <p class="action">
          {isMandate && (
            <>
              <strong>
                <Name named="agent" id={record.subject} />
              </strong>{' '}
              {isInvalid ? 'claims' : 'may'} <bdi>{legible(inWords(record.permissions))}</bdi>, under{' '}
            </>
          )}
          <LinkTo named="authority" id={record.id}>
            {intent ? <q>{legible(intent.statement)}</q> : 'a Decision that is missing or withheld'}
          </LinkTo>
        </p>
        <Facts
          items={[
            ...limitsOf(record),
            ['at', isMandate && legible(inWords(record.audience))],
            ['issued by', isMandate && <Issuer mandate={record} isInvalid={isInvalid} />],
            [
              'for',
              principal && !(isMandate && record.issuer === principal.id) && (
                <Name named="person" id={principal.id} />
              ),
            ],
          ]}
        />
        <Reasons states={states} />
      </>,
      isMandate ? <Time at={record.notAfter} /> : '–',
    ],
  };
}
