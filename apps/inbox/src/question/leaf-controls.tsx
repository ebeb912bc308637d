import type { ComponentChildren } from 'preact';
import { useId, useMemo } from 'preact/hooks';
import type { ContinuousShape, DiscreteShape, SymbolicShape } from '#hcp';
import { Text } from '../parts/agent-text.js';
import { bound, Choice, Field, VERBATIM } from '../parts/field.js';
import { draftOf, readLeaf, type Draft } from './draft.js';
import { lookAlikesIn, spelled } from './look-alikes.js';
import { sliderOf } from './slider.js';

export interface ControlOf<S> {
  leaf: S;
  caption: ComponentChildren;
  draft: Draft;
  fault?: string;
  onChange: (draft: Draft) => void;
}

export const Option = ({ option, isDoubtful }: { option: string; isDoubtful?: boolean }) => (
  <>
    {option.trim() === '' ? (
      <em class="hint">{option === '' ? 'Empty text' : 'Blank text'}</em>
    ) : (
      <Text>{option}</Text>
    )}
    {isDoubtful && <code class="spelled">{spelled(option)}</code>}
  </>
);

export function Discrete({
  leaf,
  caption,
  draft: { chosen = [] },
  fault,
  onChange,
}: ControlOf<DiscreteShape>) {
  const name = useId();
  const doubtful = useMemo(() => lookAlikesIn(leaf.options), [leaf]);
  const choose = (option: string, isOn: boolean) => {
    const others = leaf.multiSelect ? chosen.filter((each) => each !== option) : [];
    onChange({ chosen: isOn ? [...others, option] : others });
  };
  const hint =
    leaf.options.length === 0
      ? `There is nothing to choose from.${leaf.multiSelect ? '' : ' Reply in your own words.'}`
      : leaf.multiSelect && 'Choose any number, or none.';
  return (
    <fieldset
      class="stack tight"
      role={leaf.multiSelect ? undefined : 'radiogroup'}
      aria-invalid={fault ? true : undefined}
      tabIndex={-1}
    >
      <legend>{caption}</legend>
      {/* A repeated option is the same answer, so it is drawn once. */}
      {[...new Set(leaf.options)].map((option) => (
        <Choice
          type={leaf.multiSelect ? 'checkbox' : 'radio'}
          name={name}
          checked={chosen.includes(option)}
          onChange={(isOn) => choose(option, isOn)}
        >
          <Option option={option} isDoubtful={doubtful.has(option)} />
        </Choice>
      ))}
      {hint ? <p class="hint">{hint}</p> : fault && <p class="fault">{fault}</p>}
    </fieldset>
  );
}

export function Continuous({ leaf, caption, draft, fault, onChange }: ControlOf<ContinuousShape>) {
  const { min, max, unit } = leaf;
  const { text = '' } = draft;
  const value = readLeaf(leaf, draft).value as number | undefined;
  const set = (next: number) => onChange(draftOf(leaf, next));
  const slider = sliderOf(leaf);
  const isRespelled = value !== undefined && String(value) !== text.trim();
  return (
    <Field label={caption} fault={fault && <Text>{fault}</Text>} hint={isRespelled && `Read as ${value}`}>
      {(control) => (
        <>
          <div class="joined">
            {/* A phone's decimal keypad has no minus sign. */}
            <input
              {...control}
              {...VERBATIM}
              {...bound(text, (next) => onChange({ text: next }))}
              inputMode={min < 0 ? 'text' : 'decimal'}
            />
            {unit && (
              <span class="unit">
                <Text>{unit}</Text>
              </span>
            )}
          </div>
          {min < max && (
            <input
              type="range"
              aria-labelledby={`${control.id}-label`}
              aria-valuetext={String(value ?? 'not set')}
              max={slider.last}
              value={slider.positionOf(value ?? min)}
              onInput={({ currentTarget }) => set(slider.valueAt(currentTarget.valueAsNumber))}
            />
          )}
          <div class="bounds">
            <button type="button" class="link" onClick={() => set(min)}>
              Lowest: {min}
            </button>
            <button type="button" class="link" onClick={() => set(max)}>
              Highest: {max}
            </button>
          </div>
        </>
      )}
    </Field>
  );
}

export function Symbolic({ leaf, caption, draft, fault, onChange }: ControlOf<SymbolicShape>) {
  const { text = '', isJson = false } = draft;
  const { mimeType = 'text/plain' } = leaf;
  const hint = mimeType !== 'text/plain' && (
    <>
      The agent expects <Text>{mimeType}</Text>
    </>
  );
  return (
    <div>
      <Field label={caption} fault={fault && <Text>{fault}</Text>} hint={hint}>
        {(control) => (
          <textarea
            {...control}
            {...(isJson && VERBATIM)}
            {...bound(text, (next) => onChange({ text: next, isJson }))}
            class={isJson ? 'code' : undefined}
            rows={3}
            dir="auto"
          />
        )}
      </Field>
      <div class="quiet">
        <Choice checked={isJson} onChange={(isOn) => onChange({ text, isJson: isOn })}>
          Read this as JSON
        </Choice>
      </div>
    </div>
  );
}
