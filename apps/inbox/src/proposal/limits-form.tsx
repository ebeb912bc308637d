import { useState } from 'preact/hooks';
import type { LimitChanges } from '#approvals';
import { MAX_CHAIN_LENGTH, TOTALS } from '#hacp';
import { readingsOf } from '#inbox';
import { LIMIT_LABELS, ONLY_IF_RESERVED } from '#limit-words';
import type { Terms } from '#rules';
import { Text } from '../parts/agent-text.js';
import { bound, Choice, Field, focusFault, VERBATIM } from '../parts/field.js';
import { Notice } from '../parts/page.js';
import { Failure, onSubmit } from '../parts/task.js';
import type { Reply } from '../requests/reply.js';
import { changesIn, draftOf, type FigureName, type LimitsDraft } from './limits-draft.js';

export function LimitsForm({
  terms,
  reply,
  onChange,
}: {
  terms: Terms;
  reply: Reply;
  onChange: (changes: LimitChanges) => void;
}) {
  const [draft, setDraft] = useState(() => draftOf(terms));
  const [chosen, setChosen] = useState<Partial<Record<FigureName, string>>>({});
  const [wasTried, setTried] = useState(false);
  const { changes, faults: found } = changesIn(draft, terms, chosen);
  const faults = wasTried ? found : {};
  const set = (change: Partial<LimitsDraft>) => setDraft((last) => ({ ...last, ...change }));
  const text = (name: Exclude<keyof LimitsDraft, 'audience'>) =>
    bound(draft[name], (value) => set({ [name]: value }));
  const submit = () => {
    setTried(true);
    if (Object.keys(found).length > 0) focusFault();
    else if (changes) onChange(changes);
  };

  const figure = (name: FigureName) => {
    const currency =
      name === 'maxAmount' || name === 'maxTotalAmount' ? (`${name}Currency` as const) : undefined;
    const readings = faults[name] ? readingsOf(draft[name]) : [];
    const pick = (reading: string) => [set({ [name]: reading }), setChosen({ ...chosen, [name]: reading })];
    return (
      <div key={name}>
        <Field label={LIMIT_LABELS[name]} fault={faults[name] ?? (currency && faults[currency])}>
          {(control) => (
            <div class="joined">
              {currency && (
                <input
                  class="currency"
                  aria-label={`Currency of: ${LIMIT_LABELS[name]}`}
                  placeholder="Currency"
                  {...VERBATIM}
                  {...text(currency)}
                />
              )}
              <input
                {...control}
                {...VERBATIM}
                {...text(name)}
                inputMode={currency ? 'decimal' : 'numeric'}
                placeholder="No limit"
              />
            </div>
          )}
        </Field>
        {readings.length > 1 && (
          <div class="pair">
            {readings.map((reading) => (
              <button type="button" onClick={() => pick(reading)}>
                {reading}
              </button>
            ))}
          </div>
        )}
      </div>
    );
  };

  const { audience, maxDelegationDepth } = terms.mandate;
  const depths = Array.from(
    { length: Math.min(MAX_CHAIN_LENGTH, Math.max(4, maxDelegationDepth + 1)) },
    (_, i) => i,
  );
  return (
    <form class="stack" noValidate onSubmit={onSubmit(submit)}>
      <div class="card stack">
        {TOTALS.map(figure)}
        <p class="hint">
          An action is denied if it does not state the amount or the number of items that a total adds up.
        </p>
        <p class="hint">{ONLY_IF_RESERVED}</p>
      </div>
      <div class="card stack">{(['maxAmount', 'maxQuantity'] as const).map(figure)}</div>
      <div class="card stack">
        <Field
          label="Until"
          hint={`In your time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}`}
          fault={faults.notAfter}
        >
          {(control) => <input {...control} {...text('notAfter')} type="datetime-local" />}
        </Field>
        {'notAfter' in terms.constraints && (
          <Field label="No action after" hint="The earlier of the two times counts." fault={faults.deadline}>
            {(control) => <input {...control} {...text('deadline')} type="datetime-local" />}
          </Field>
        )}
        <Field label="May pass it on">
          {(control) => (
            <select {...control} {...text('depth')}>
              {depths.map((depth) => (
                <option value={depth}>{['No', 'To sub-agents'][depth] ?? `${depth} levels down`}</option>
              ))}
            </select>
          )}
        </Field>
      </div>
      <div class="card stack">
        <fieldset class="stack tight">
          <legend>Only with</legend>
          {audience.map((name) => (
            <Choice
              checked={draft.audience.includes(name)}
              onChange={(on) =>
                set({
                  audience: on ? [...draft.audience, name] : draft.audience.filter((each) => each !== name),
                })
              }
            >
              <Text>{name}</Text>
            </Choice>
          ))}
        </fieldset>
        <Field label="Add a receiver" fault={faults.moreAudience}>
          {(control) => <input {...control} {...VERBATIM} {...text('moreAudience')} />}
        </Field>
      </div>
      {wasTried && !changes && Object.keys(found).length === 0 && (
        <Notice role="status">
          <p>You have changed nothing yet.</p>
        </Notice>
      )}
      <Failure error={reply.error} />
      <button class="primary" disabled={reply.isBusy}>
        Review the new terms
      </button>
    </form>
  );
}
