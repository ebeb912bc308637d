import { useMemo, useState } from 'preact/hooks';
import type { Answer } from '#approvals';
import { parseAgentMessage, type ParsedQuestion, type Rationale } from '#hcp';
import { claimsToConfirm } from '#rules';
import { Reason, Text } from '../parts/agent-text.js';
import { bound, Field, focusFault, VERBATIM } from '../parts/field.js';
import { Notice } from '../parts/page.js';
import { Failure, onSubmit } from '../parts/task.js';
import { OwnWords, RequestHeader, type RequestProps } from '../requests/reply.js';
import { useSession } from '../session.js';
import { jsonText, read, readJson, type Drafts, type Form } from './draft.js';
import { ShapeView } from './shape-view.js';

const WORDING = {
  request: { title: 'A question', action: 'Send answer' },
  offer: { title: 'An offer', action: 'Accept as offered' },
  notification: { title: 'A notification', action: 'Dismiss' },
};

export function QuestionPage({ item, reply }: RequestProps) {
  const { client } = useSession();
  // Drafts belong to the parsed leaves, so a message that is fetched again is not parsed again.
  const text = JSON.stringify(item.message);
  const question = useMemo(() => questionIn(item.message), [text]);
  const [isInWords, setInWords] = useState(false);
  const send = (answer: Answer) => reply.send(() => client.answer(item.id, answer));
  const isNotification = item.type === 'notification';
  return (
    <>
      <RequestHeader item={item} title={WORDING[question?.kind ?? 'request'].title} />
      <Notice>
        <p>Nothing on this page signs anything or gives authority, whatever the agent's text says.</p>
      </Notice>
      <div class="stack">
        {question ? (
          <Question key={text} question={question} reply={reply} onAnswer={isInWords ? undefined : send} />
        ) : (
          <>
            <p>This message cannot be shown.</p>
            <Failure error={reply.error} />
            <button onClick={() => send(isNotification ? { dismiss: true } : { unrenderable: true })}>
              {isNotification ? 'Dismiss' : 'Tell the agent so'}
            </button>
          </>
        )}
      </div>
      {isInWords && (
        <OwnWords
          item={item}
          reply={reply}
          label="Your own words"
          hint="The agent gets these in place of an answer above."
          action="Send my words"
          tone="dark"
        />
      )}
      {!isNotification && (
        <button onClick={() => setInWords(!isInWords)}>
          {isInWords ? 'Answer above instead' : 'Reply in my own words'}
        </button>
      )}
    </>
  );
}

function Question(
  props: Pick<RequestProps, 'reply'> & { question: ParsedQuestion; onAnswer?: (answer: Answer) => void },
) {
  const { question, reply, onAnswer } = props;
  const { kind, shape, atom } = question;
  const [drafts, setDrafts] = useState<Drafts>(new Map());
  const [json, setJson] = useState<string>();
  const [showsFaults, setShowsFaults] = useState(false);
  const form: Form = {
    drafts,
    change: (changes) => setDrafts((last) => new Map([...last, ...changes])),
    isFixed: (leaf) => kind === 'notification' || (kind === 'offer' && leaf.value !== undefined),
    showsFaults,
  };
  const { value, fault } = json === undefined ? read(shape, drafts) : readJson(shape, json);
  const submit = () => {
    setShowsFaults(true);
    if (kind === 'notification') onAnswer?.({ dismiss: true });
    else if (fault === undefined) onAnswer?.({ value } as Answer);
    else focusFault();
  };
  return (
    <form class="stack" noValidate onSubmit={onSubmit(submit)}>
      <section class="card stack" aria-label="The agent's message">
        <h2 class="label">In the agent's words</h2>
        {json === undefined ? (
          <ShapeView shape={shape} form={form} />
        ) : (
          <Field label="The whole answer, as JSON" fault={showsFaults && fault && <Text>{fault}</Text>}>
            {(control) => (
              <textarea {...control} {...VERBATIM} {...bound(json, setJson)} class="code" rows={6} />
            )}
          </Field>
        )}
        {/* Only JSON reaches a list that repeats an option. */}
        {kind === 'request' && hasList(shape) && (
          <button
            type="button"
            class="link"
            onClick={() => setJson(json === undefined ? jsonText(value ?? {}) : undefined)}
          >
            {json === undefined ? 'Write the answer as JSON' : 'Back to the form'}
          </button>
        )}
      </section>
      <Reason text={inWords(atom.rationale)} />
      {onAnswer && (
        <>
          <Failure error={reply.error} />
          <button class="dark" disabled={reply.isBusy}>
            {WORDING[kind].action}
          </button>
        </>
      )}
    </form>
  );
}

const hasList = (shape: ParsedQuestion['shape']): boolean =>
  shape.type === 'COMPOSITE'
    ? shape.fields.some((field) => hasList(field.shape))
    : shape.type === 'DISCRETE' && !!shape.multiSelect;

function questionIn(message: unknown): ParsedQuestion | undefined {
  try {
    const parsed = parseAgentMessage(message);
    // Answering a confirmation as a question would log an approval of terms that were never shown.
    return parsed.kind === 'cancel' || claimsToConfirm(message) ? undefined : parsed;
  } catch {
    return undefined;
  }
}

function inWords(rationale: Rationale): string {
  if (typeof rationale === 'string') return rationale;
  const { thinking, factual_assumptions: facts, preference_assumptions: preferences } = rationale;
  return [thinking, facts && `Assumed facts: ${facts}`, preferences && `Assumed preferences: ${preferences}`]
    .filter(Boolean)
    .join('\n');
}
