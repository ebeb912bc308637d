import type { BundleSummary } from '#evidence';
import { counted } from '#plural';
import { AuthorityName } from './authority-name.js';
import type { Dossier, TreeNode } from './dossier.js';
import { usageInWords, type UsageLine } from './limit-words.js';
import { Note, Table, type Row } from './parts.js';

const MAX_AUTHORITIES = 50;
const FIGURES = ['Limit', 'Used', 'Left'];

interface Budget {
  node: TreeNode;
  lines: UsageLine[];
  /** The same lines, for the ALLOWs that have no reservation. */
  unreserved: UsageLine[];
  /** Whether the bundle holds all that counts against it, and against the totals above it. */
  knowsUsed: boolean;
  knowsLeft: boolean;
}

/** What is used and left of each total, as the verifier has added it up from the bundle. */
export function Budgets({ summary, dossier }: { summary: BundleSummary; dossier: Dossier }) {
  const all = budgetsIn(
    dossier.trees(summary.wholeLog),
    new Map(summary.usage.map((each) => [each.id, each])),
  );
  if (all.length === 0) return null;
  const shown = all.filter(
    ({ lines }, at) => at < MAX_AUTHORITIES || lines.some(({ state }) => state === 'passed'),
  );
  return (
    <>
      <h3>Totals, for all actions together</h3>
      <Table columns={['Under', 'Total', ...FIGURES]} figures={FIGURES} rows={shown.flatMap(rowsOf)} />
      {shown.length < all.length && (
        <Note>
          Not listed: the totals of {counted(all.length - shown.length, 'more record')}. None of them is shown
          to be passed.
        </Note>
      )}
      {shown.some(({ knowsLeft }) => !knowsLeft) && (
        <p class="doubt">
          Where it says “at least” or “at most”, this selection or token leaves out actions that may count.
          The whole Decision's bundle gives the whole sum.
        </p>
      )}
      <Note>
        These sums are for all time, whatever period is shown. They hold each reservation, less what its
        outcome gave back, and each ALLOW that a receiver gave without one.
      </Note>
    </>
  );
}

type Counted = BundleSummary['usage'][number];

/** In the order of the trees. An invalid Mandate has no total to use. */
function budgetsIn(nodes: TreeNode[], usage: Map<string, Counted>, above: Counted[] = []): Budget[] {
  return nodes.flatMap((node) => {
    const own = node.isInvalid ? undefined : usage.get(node.record.id);
    const chain = own ? [...above, own] : above;
    const below = budgetsIn(node.children, usage, chain);
    if (!own) return below;
    const knowsLeft = chain.every(({ complete }) => complete);
    const unreserved = usageInWords({ ...own, used: own.unreserved });
    return [
      { node, lines: usageInWords(own, above), unreserved, knowsUsed: own.complete, knowsLeft },
      ...below,
    ];
  });
}

const rowsOf = ({ node, lines, unreserved, knowsUsed, knowsLeft }: Budget): Row[] =>
  lines.map((line, at) => ({
    tone: line.state === 'passed' ? 'bad' : undefined,
    continues: at > 0,
    cells: [
      at === 0 && <AuthorityName record={node.record} />,
      <span class="metered">
        {line.label} <Meter {...line} />
      </span>,
      line.limit,
      <>
        {!knowsUsed && 'at least '}
        {line.used}{' '}
        {unreserved[at]?.isUsed && (
          <span class="small doubt below">{unreserved[at].used} of it not reserved</span>
        )}
      </>,
      <Left line={line} hasEnded={node.holds === 'no'} isExact={knowsLeft} />,
    ],
  }));

function Left({ line, hasEnded, isExact }: { line: UsageLine; hasEnded: boolean; isExact: boolean }) {
  if (line.state === 'passed') return <strong class="ended">over the limit</strong>;
  if (hasEnded) return <span class="note">it has ended</span>;
  if (line.state === 'used up') return <strong>nothing</strong>;
  return (
    <>
      {!isExact && 'at most '}
      <strong>{line.left}</strong>{' '}
      {line.isBoundedAbove && <span class="small note below">under a total further up</span>}
    </>
  );
}

/** The figures beside it say all that it shows. Its width is an attribute, since the pages allow no inline style. */
const Meter = ({ share, state }: UsageLine) => (
  <svg class="meter" aria-hidden="true">
    <rect class={state === 'passed' ? 'stripes' : 'solid'} width={`${100 * share}%`} height="100%" />
  </svg>
);
