import { everyItem, type LedgerClient, type LoggedInteraction } from '#client';
import type { Confirmed } from '#evidence';
import { isObject, type Decision } from '#hacp';
import { interactionOf, messageOf, type Flag, type Interaction, type Outcome } from '#hcp';
import type { CoopRecord } from '#rules';
import {
  Badge,
  citationsIn,
  Dossier,
  Facts,
  inWords,
  legible,
  number,
  Tie,
  Time,
  type Citation,
  type Fact,
  type Tone,
} from '#view';
import { fetchDisclosed, type Task } from '../evidence/fetch-bundle.js';
import { Load } from '../load.js';

const TONES: Partial<Record<Outcome, Tone>> = { ACCEPTED: 'good', REJECTED: 'bad', INVALID: 'bad' };

const FLAGS: Record<Flag, string> = {
  MALFORMED_MESSAGE: 'a message is malformed',
  MALFORMED_SHAPE: 'the question is malformed',
  INVALID_VALUE: 'the answer is not one that the question allows',
  REJECTION_WITHOUT_TEXT: 'a rejection has no text',
  SECOND_QUESTION: 'it was asked more than once',
  SECOND_RESOLUTION: 'it was answered more than once',
  ANSWER_WITHOUT_QUESTION: 'no question is recorded',
};

/** The cited entries come proved in a bundle if the token may disclose them. The ledger's summary of each exchange adds its flags. */
async function gather(ledger: LedgerClient, decision: Decision, task: Task) {
  const dossier = new Dossier();
  const query = { decision: decision.id, kind: 'decision' } as const;
  const { report } = await fetchDisclosed(ledger, query, task, dossier);
  const citations = citationsIn(report.summary, dossier)(decision);
  const exchanges: LoggedInteraction[] = [];
  if (citations.some(({ index }) => index !== undefined))
    for await (const each of everyItem((page) => ledger.interactions({ decision: decision.id, ...page })))
      exchanges.push(each);
  const ties = report.summary.confirmations.filter(({ decisionId }) => decisionId === decision.id);
  return { ties, citations, exchanges, disclosed: [...dossier.disclosed().values()] };
}

/** One card for each piece of evidence that a Decision cites, including those that cannot be shown. */
export const CitedEvidence = ({ ledger, decision }: { ledger: LedgerClient; decision: Decision }) => (
  <Load get={(task) => gather(ledger, decision, task)}>
    {({ ties, citations, exchanges, disclosed }) => [
      ...ties.map((tie) => (
        <div class="card rows">
          <Facts items={[['Terms', <Tie tie={tie} />]]} />
        </div>
      )),
      ...citations.map((citation) => {
        const exchange = exchanges.find(({ entries }) =>
          entries.some(({ index }) => index === citation.index),
        );
        return (
          <div class="card rows">
            <Facts items={factsOf(citation, disclosed, exchange, ties)} />
          </div>
        );
      }),
    ]}
  </Load>
);

function factsOf(
  { evidence, index, record }: Citation,
  disclosed: CoopRecord[],
  exchange: Interaction | undefined,
  ties: Confirmed[],
): Fact[] {
  if (index === undefined)
    return [
      [
        'Cites',
        <>
          <Badge tone="plain" label="not in the log" /> No Co-Op entry before this Decision has this digest.
        </>,
      ],
      ['Digest', <code>{legible(evidence.digest)}</code>],
      ['Described as', legible([evidence.mediaType, evidence.source].filter(Boolean).join(', '))],
    ];
  const cites = `Co-Op entry ${number(index)}`;
  const cited = record && withQuestion(asCited(record, disclosed), exchange);
  const shown = cited ?? exchange;
  if (!shown)
    return [
      [
        'Cites',
        <>
          <Badge tone="unsure" label="missing" /> {cites}, which is erased, or which this token may not read.
        </>,
      ],
    ];

  const tie = ties.find(({ confirmationIndex }) => confirmationIndex === index);
  if (tie)
    return [
      ['Cites', `${cites}, the confirmation. Its answer is entry ${number(tie.approvalIndex)}.`],
      ...questionIn(shown),
    ];

  const flags = [...new Set([...shown.flags, ...(exchange?.flags ?? [])])];
  // The ledger's summary gives the first answer, which need not be the one that is cited.
  const isAmbiguous = !cited && flags.includes('SECOND_RESOLUTION');
  const first = cited && flags.includes('SECOND_RESOLUTION') && exchange;
  return [
    ['Cites', cited ? cites : `${cites}, in this exchange as the server sums it up`],
    ...questionIn(shown),
    [
      cited ? 'Cited answer' : 'Answer',
      isAmbiguous ? (
        <>
          <Badge tone="unsure" label="unknown" /> Seeing which answer is cited needs the role disclose.
        </>
      ) : cited?.outcome === 'PENDING' ? (
        <>
          <Badge tone="unsure" label="none" /> This entry is the question, and not an answer.
        </>
      ) : (
        <Answer {...shown} isDoubtful={flags.length > 0} />
      ),
    ],
    ['First answer', first && first.resolvedAt !== cited.resolvedAt && <Answer {...first} isDoubtful />],
    [
      'Flags',
      flags.length > 0 && (
        <span class="doubt">{flags.map((flag) => `${FLAGS[flag]} (${flag})`).join('; ')}</span>
      ),
    ],
  ];
}

/** The exchange as it would be if the cited entry were its only answer. */
function asCited({ session, entry }: CoopRecord, disclosed: CoopRecord[]): Interaction | undefined {
  if (!entry) return undefined;
  const { role, refIds } = messageOf(entry);
  const questions = disclosed.flatMap((other) => {
    const message = other.session === session && other.entry && messageOf(other.entry);
    const isItsQuestion = message && message.role === 'question' && refIds.includes(message.refIds[0] ?? '');
    return isItsQuestion && other.entry && role !== 'question' ? [other.entry] : [];
  });
  const [question] = questions;
  const refId = question ? messageOf(question).refIds[0] : refIds.at(-1);
  return interactionOf(refId ?? null, question ? [question, entry] : [entry]);
}

/** A bundle holds a question only where a verdict depends on it. Otherwise it comes from the ledger's summary. */
function withQuestion(cited?: Interaction, exchange?: Interaction): Interaction | undefined {
  if (!cited || cited.act || !exchange?.act) return cited;
  const { act, reason, startedAt } = exchange;
  const isInvalid = exchange.outcome === 'INVALID' && exchange.resolvedAt === cited.resolvedAt;
  const flags = cited.flags.filter((flag) => flag !== 'ANSWER_WITHOUT_QUESTION');
  return { ...cited, act, reason, startedAt, flags, outcome: isInvalid ? 'INVALID' : cited.outcome };
}

function questionIn({ reason, act, startedAt }: Interaction): Fact[] {
  if (!act) return [];
  const { label, options, min, max, unit = '', mimeType, fields } = isObject(act.shape) ? act.shape : {};
  const keys = Array.isArray(fields) && fields.map((field) => (isObject(field) ? field.key : ''));
  const range = min !== undefined && `${inWords(min)} to ${inWords(max)} ${inWords(unit)}`;
  const choices = options ?? mimeType ?? (keys || range);
  const words = [label, isObject(reason) ? reason.thinking : reason].filter(Boolean).map(inWords);
  return [
    ['Question', legible(words.join(': '), 2000) || 'none'],
    [
      'Asked',
      <>
        <Time at={startedAt} />
        {choices ? `, for ${legible(inWords(choices), 2000)}` : ''}
      </>,
    ],
  ];
}

function Answer({ outcome, value, correction, isDoubtful }: Interaction & { isDoubtful: boolean }) {
  const tone = TONES[outcome] ?? 'unsure';
  return (
    <>
      <Badge
        tone={tone === 'good' && isDoubtful ? 'unsure' : tone}
        label={outcome.replace('_', ' ').toLowerCase()}
      />{' '}
      {value !== undefined && legible(inWords(value), 2000)}
      {correction !== undefined && <q>{correction}</q>}
    </>
  );
}
