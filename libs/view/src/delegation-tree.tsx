import { isTotal, type Decision, type Mandate } from '#hacp';
import { counted } from '#plural';
import type { AuthorityState } from './authority-state.js';
import { flattened, type TreeNode } from './dossier.js';
import { LinkTo, Name } from './names.js';
import { Badge, Facts, Time, type Fact } from './parts.js';
import { inWords, legible } from './words.js';

const NAMED = 12;
const FOR_EACH = ['maxAmount', 'maxQuantity'];

interface Options {
  /** Whether more Mandates may lie under these than are drawn. Without it, nothing is said of what a revocation would cut off. */
  isPartial?: boolean;
  /** The id of the node that the reader asked for. */
  marked?: string;
}

export const DelegationTree = ({ nodes, ...options }: { nodes: TreeNode[] } & Options) => (
  <ul class="tree">
    {nodes.map((node) => (
      <li key={node.record.id}>
        <Node node={node} {...options} />
        {node.children.length > 0 && <DelegationTree nodes={node.children} {...options} />}
      </li>
    ))}
  </ul>
);

/** Limits or parameters, under the names that their signer gave them. */
export const factsOf = (members: Record<string, unknown> = {}): Fact[] =>
  Object.entries(members).map(([name, value]) => [legible(name), legible(inWords(value), 2000)]);

export const limitsOf = ({ constraints }: Decision | Mandate): Fact[] =>
  factsOf(constraints).map(([name, limit]) => [
    `${name}${isTotal(name) ? ', in all' : FOR_EACH.includes(name) ? ', for each' : ''}`,
    limit,
  ]);

export const Badges = ({ states }: Pick<AuthorityState, 'states'>) => (
  <>
    {states.map(({ tone, label }) => (
      <>
        <Badge tone={tone} label={label} />{' '}
      </>
    ))}
  </>
);

export const Reasons = ({ states }: Pick<AuthorityState, 'states'>) => (
  <>
    {states.map(({ tone, why }) => why && <p class={`small ${tone === 'bad' ? 'ended' : 'doubt'}`}>{why}</p>)}
  </>
);

/** A root Mandate's issuer is a person only if the delegation is valid. */
export const Issuer = ({ mandate, isInvalid }: { mandate: Mandate; isInvalid: boolean }) => (
  <Name
    named={mandate.parentMandateRef === undefined && !isInvalid ? 'person' : 'agent'}
    id={mandate.issuer}
  />
);

function Node({ node, isPartial, marked }: { node: TreeNode } & Options) {
  const { record, isInvalid, holds } = node;
  return (
    <div class={`node${isInvalid ? ' invalid' : ''}`} aria-current={record.id === marked || undefined}>
      <p class="head">
        <Badges states={node.states} />
        <span class="note">{record.type === 'decision' ? 'Decision of' : 'Mandate for'}</span>{' '}
        <strong>
          {record.type === 'decision' ? (
            <Name named="person" id={record.principal.id} />
          ) : (
            <Name named="agent" id={record.subject} />
          )}
        </strong>{' '}
        <code>
          <LinkTo named="authority" id={record.id}>
            {legible(record.id)}
          </LinkTo>
        </code>
      </p>
      {record.type === 'decision' ? (
        <Approved decision={record} />
      ) : (
        <Granted mandate={record} isInvalid={isInvalid} />
      )}
      <Reasons states={node.states} />
      {isPartial !== undefined && (holds !== 'no' || liveBelow(node).length > 0) && (
        <Impact node={node} isPartial={isPartial} />
      )}
    </div>
  );
}

function Approved({ decision }: { decision: Decision }) {
  const { intent, attestation, principal } = decision;
  return (
    <>
      <blockquote>{intent.statement}</blockquote>
      <Facts
        items={[
          ['action', legible(intent.type)],
          ...factsOf(intent.parameters),
          ...limitsOf(decision),
          ['organization', principal.organization && <Name named="person" id={principal.organization} />],
          [
            'attested',
            <>
              <Time at={attestation.proof.createdAt} />,{' '}
              {attestation.method.replaceAll('_', ' ').toLowerCase()}, {attestation.assuranceLevel}
            </>,
          ],
        ]}
      />
    </>
  );
}

const Granted = ({ mandate, isInvalid }: { mandate: Mandate; isInvalid: boolean }) => (
  <Facts
    items={[
      ['issued by', <Issuer mandate={mandate} isInvalid={isInvalid} />],
      [isInvalid ? 'claims' : 'may', legible(inWords(mandate.permissions), 2000)],
      ...limitsOf(mandate),
      ['at', legible(inWords(mandate.audience), 2000)],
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

const liveBelow = ({ children }: TreeNode): Mandate[] =>
  flattened(children).flatMap(({ record, holds }) =>
    record.type === 'mandate' && holds !== 'no' ? [record] : [],
  );

function Impact({ node, isPartial }: { node: TreeNode } & Options) {
  const below = liveBelow(node);
  if (below.length === 0)
    return (
      <p class="impact">
        {isPartial
          ? 'This view is partial: revoking this may cut off Mandates that are not shown.'
          : 'Revoking this would cut off nothing else.'}
      </p>
    );
  return (
    <details class="impact">
      <summary>
        Revoking this would also cut off {isPartial && 'at least '}
        {counted(below.length, 'Mandate')}
      </summary>
      <p>
        {below
          .slice(0, NAMED)
          .map(({ subject }) => legible(subject))
          .join(', ')}
        {below.length > NAMED && `, and ${below.length - NAMED} more`}
      </p>
    </details>
  );
}
