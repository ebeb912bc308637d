import type { ActionRow, Sheet } from '#evidence';
import { formatAmount, parseAmount, type Amount } from '#hacp';
import { groupBy, moneyOf, unique } from '#rules';
import { counted } from '#plural';
import { AuthorityName } from './authority-name.js';
import { BarChart, LimitChart } from './bar-chart.js';
import type { Activity, Dossier } from './dossier.js';
import { Outcomes, Reserved } from './outcomes.js';
import { Note, Table, type Row } from './parts.js';
import { bucketsOf, type Buckets } from './time-buckets.js';
import { legible, money, number } from './words.js';

const MAX_CURRENCIES = 4;
const MAX_AUTHORITIES = 25;

type Grouping = 'decisionId' | 'mandateId';

interface Props {
  activity: Activity;
  dossier: Dossier;
  /** Whose limits to compare the amounts with. */
  by: Grouping[];
}

const isChargedIn = (currency: string) => (row: ActionRow) =>
  row.charged !== undefined && row.currency === currency;
const chargedIn = ({ charged }: ActionRow): Amount => parseAmount(charged) ?? 0n;
const sumOf = (rows: readonly ActionRow[]): Amount => rows.reduce((sum, row) => sum + chargedIn(row), 0n);
/** By what was allowed, and not by what it then cost, since that is what `maxAmount` limits. */
const largestOf = (rows: readonly ActionRow[]): Amount =>
  rows.map(({ amount }) => parseAmount(amount) ?? 0n).reduce((a, b) => (b > a ? b : a), 0n);
const sizeOf = (amount: Amount): number => Number(formatAmount(amount));

/** What the allowed actions add up to. Which rows are charged is the sheet's rule. */
export function Spending(props: Props) {
  const { sheet } = props.activity;
  const { totals, withoutAmount } = sheet;
  const busiest = totals.toSorted((a, b) => b.actions - a.actions);
  return (
    <>
      {totals.length === 0 ? (
        <Note>No allowed action in this view states an amount.</Note>
      ) : (
        <div class="cards">
          {busiest.map(({ currency, charged, actions }) => (
            <div class="card">
              <p class="big">{money(currency, charged)}</p>
              <Note>in {counted(actions, 'allowed action')}</Note>
              <Outcomes rows={sheet.rows.filter(isChargedIn(currency))} />
            </div>
          ))}
        </div>
      )}
      {withoutAmount > 0 && (
        <p class="doubt">
          In no total: {counted(withoutAmount, 'allowed action')} with no envelope here, or with no amount
          that can be read.
        </p>
      )}
      <Reserved {...sheet} />
      {busiest.slice(0, MAX_CURRENCIES).map((total) => (
        <InCurrency {...props} total={total} />
      ))}
      {totals.length > MAX_CURRENCIES && (
        <Note>Only the {MAX_CURRENCIES} most used currencies are charted.</Note>
      )}
      {totals.length > 0 && (
        <Note>
          An action counts once, at its first ALLOW. One that failed counts as nothing, and a lower final
          amount replaces its own. <code>maxAmount</code> limits each action, not the total: only{' '}
          <code>maxTotalAmount</code> does that.
        </Note>
      )}
    </>
  );
}

function InCurrency({ activity, dossier, by, total }: Props & { total: Sheet['totals'][number] }) {
  const { currency } = total;
  const rows = activity.sheet.rows.filter(isChargedIn(currency));
  const violating = new Set(
    activity.findings.filter(({ severity }) => severity === 'violation').map(({ index }) => index),
  );
  const partsOf = (some: ActionRow[]) =>
    [false, true].map((isViolation) => {
      const sum = sumOf(some.filter(({ index }) => violating.has(index) === isViolation));
      return { size: sizeOf(sum), text: money(currency, formatAmount(sum)) };
    });
  const timed = bucketsOf(rows, ({ time }) => Date.parse(time));
  const [sound, unsound] = partsOf(rows);
  const groups = by.flatMap((member) => {
    const under = groupBy(rows, (row) => row[member]);
    return unique(rows.map((row) => row[member]))
      .map((id) => ({ id, member, rows: under.of(id), sum: sumOf(under.of(id)) }))
      .sort((a, b) => Number(b.sum - a.sum));
  });
  return (
    <>
      <BarChart
        label={`Spending in ${legible(currency, 20)}`}
        series={[
          { name: 'No violation found', fill: 'solid', total: sound?.text ?? '' },
          { name: 'In violation', fill: 'stripes', total: unsound?.text ?? '' },
        ]}
        stepMs={timed.stepMs}
        bars={timed.buckets.map(({ start, items }) => ({ start, parts: partsOf(items) }))}
      />
      {timed.outliers.length > 0 && (
        <Note>
          In the totals and not in the chart: {counted(timed.outliers.length, 'action')} dated far from the
          others, for {money(currency, formatAmount(sumOf(timed.outliers)))}.
        </Note>
      )}
      <Table
        columns={['Under', 'Largest action over time, and the limit', ...FIGURES]}
        figures={FIGURES}
        rows={groups.slice(0, MAX_AUTHORITIES).map((group) => againstLimit(group, currency, timed, dossier))}
      />
      {groups.length > MAX_AUTHORITIES && (
        <Note>{number(groups.length - MAX_AUTHORITIES)} smaller totals are not listed.</Note>
      )}
    </>
  );
}

const FIGURES = ['Limit for each', 'Largest', 'Actions', 'Spent'];

function againstLimit(
  { id, member, rows, sum }: { id?: string; member: Grouping; rows: ActionRow[]; sum: Amount },
  currency: string,
  { buckets }: Buckets<ActionRow>,
  dossier: Dossier,
): Row {
  const record = id === undefined ? undefined : dossier.record(id);
  const stated = moneyOf(record?.constraints.maxAmount);
  const limit = stated?.currency === currency ? stated.value : undefined;
  const largest = largestOf(rows);
  const isOver = limit !== undefined && largest > limit;
  const inMoney = (amount: Amount) => money(currency, formatAmount(amount));
  return {
    tone: isOver ? 'bad' : undefined,
    cells: [
      record ? (
        <AuthorityName record={record} />
      ) : (
        `A ${member === 'decisionId' ? 'Decision' : 'Mandate'} that is missing or withheld`
      ),
      <LimitChart
        label={`The largest action is ${inMoney(largest)}`}
        largest={buckets.map(({ items }) => sizeOf(largestOf(items.filter((row) => row[member] === id))))}
        limit={limit === undefined ? undefined : sizeOf(limit)}
      />,
      stated ? money(stated.currency, formatAmount(stated.value)) : record ? 'none' : 'unknown',
      <>
        {inMoney(largest)} {isOver && <span class="small ended below">over the limit</span>}
      </>,
      number(rows.length),
      <>
        <strong>{inMoney(sum)}</strong>{' '}
        {limit !== undefined && limit > 0n && !record?.constraints.maxTotalAmount && (
          <span class={`small below ${sum > limit ? 'doubt' : 'note'}`}>
            {((100n * sum) / limit).toLocaleString('en')}% of the limit for each
          </span>
        )}
      </>,
    ],
  };
}
