import type { Decision, Mandate } from '#hacp';
import type { TreeNode } from './dossier.js';
import { Badge, counted, Facts, inWords, Time } from './parts.js';

const NAMED = 12;

const limitsOf = (members: Record<string, unknown> = {}) =>
  Object.entries(members).map(([name, limit]): [string, string] => [name, inWords(limit)]);
const holderOf = (record: Decision | Mandate): string =>
  record.type === 'decision' ? record.principal.id : record.subject;
const liveBelow = ({ children }: TreeNode): TreeNode[] =>
  children.flatMap((child) => [...(child.status?.status === 'REVOKED' ? [] : [child]), ...liveBelow(child)]);

export const DelegationTree = ({ nodes }: { nodes: TreeNode[] }) => (
  <ul class="tree">
    {nodes.map((node) => (
      <li key={node.record.id}>
        <Node node={node} />
        {node.children.length > 0 && <DelegationTree nodes={node.children} />}
      </li>
    ))}
  </ul>
);

function Node({ node }: { node: TreeNode }) {
  const { record, status } = node;
  const { revocation, supersededBy } = status ?? {};
  return (
    <div class={`node ${record.type}`}>
      <p class="head">
        <Badge state={status?.status ?? 'UNKNOWN'} />{' '}
        <span class="kind">{record.type === 'decision' ? 'Decision of' : 'Mandate for'}</span>{' '}
        <strong>{holderOf(record)}</strong>
        {record.type === 'mandate' && status && Date.parse(record.notAfter) <= Date.parse(status.asOf) && (
          <Badge state="EXPIRED" />
        )}
        <code>{record.id}</code>
      </p>
      {record.type === 'decision' ? <Approved decision={record} /> : <Limits mandate={record} />}
      {revocation && (
        <p class="ended">
          {status?.status === 'REVOKED' ? 'Ended' : 'Will end'} by {revocation.cause.replace('-', ' ')},
          effective <Time at={revocation.effectiveAt} />, recorded <Time at={revocation.recordedAt} /> (entry{' '}
          {revocation.index})
        </p>
      )}
      {record.type === 'decision' && supersededBy && (
        <p class="ended">Superseded by {supersededBy.join(', ')}</p>
      )}
      {status?.status !== 'REVOKED' && <Impact node={node} />}
    </div>
  );
}

const Approved = ({ decision: { intent, constraints, attestation } }: { decision: Decision }) => (
  <>
    <blockquote>{intent.statement}</blockquote>
    <Facts
      items={[
        ['action', intent.type],
        ...limitsOf(intent.parameters),
        ...limitsOf(constraints),
        [
          'attested',
          <>
            <Time at={attestation.proof.createdAt} />, {attestation.method.replaceAll('_', ' ').toLowerCase()}
            , {attestation.assuranceLevel}
          </>,
        ],
      ]}
    />
  </>
);

const Limits = ({ mandate }: { mandate: Mandate }) => (
  <Facts
    items={[
      ['may', inWords(mandate.permissions)],
      ...limitsOf(mandate.constraints),
      ['at', inWords(mandate.audience)],
      [
        'valid',
        <>
          <Time at={mandate.validFrom} /> to <Time at={mandate.notAfter} />
        </>,
      ],
      ['further delegations', mandate.maxDelegationDepth],
    ]}
  />
);

function Impact({ node }: { node: TreeNode }) {
  const below = liveBelow(node);
  if (below.length === 0) return <p class="impact">Revoking this would cut off nothing else.</p>;
  return (
    <details class="impact">
      <summary>Revoking this would also cut off {counted(below.length, 'Mandate')}</summary>
      <p>
        {below
          .slice(0, NAMED)
          .map(({ record }) => holderOf(record))
          .join(', ')}
        {below.length > NAMED && `, and ${below.length - NAMED} more`}
      </p>
    </details>
  );
}
