import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';

/** What ties a control to its label and its message. */
export interface ControlProps {
  id: string;
  'aria-describedby': string;
  'aria-invalid': boolean;
}

export function Field(props: {
  label: ComponentChildren;
  hint?: ComponentChildren;
  fault?: ComponentChildren;
  children: (control: ControlProps) => ComponentChildren;
}) {
  const id = useId();
  return (
    <div class="field">
      <label id={`${id}-label`} for={id}>
        {props.label}
      </label>
      {props.children({ id, 'aria-describedby': `${id}-note`, 'aria-invalid': !!props.fault })}
      <div id={`${id}-note`} class={props.fault ? 'fault' : 'hint'} aria-live="polite">
        {props.fault || props.hint}
      </div>
    </div>
  );
}

export const Choice = (props: {
  type?: 'checkbox' | 'radio';
  name?: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ComponentChildren;
}) => (
  <label class="choice">
    <input
      type={props.type ?? 'checkbox'}
      name={props.name}
      checked={props.checked}
      onChange={({ currentTarget }) => props.onChange(currentTarget.checked)}
    />
    <span>{props.children}</span>
  </label>
);

/** The properties of a text control whose value is held by its caller. */
export const bound = (value: string, set: (value: string) => void) => ({
  value,
  onInput: (event: Event) => set((event.currentTarget as HTMLInputElement).value),
});

/** For text that a phone's keyboard must not correct. */
export const VERBATIM = {
  autocomplete: 'off',
  autocapitalize: 'off',
  autocorrect: 'off',
  spellcheck: false,
} as const;

/** Moves to the first control that is marked as wrong, once the marks are drawn. */
export const focusFault = (): void =>
  void setTimeout(() => document.querySelector<HTMLElement>('[aria-invalid=true]')?.focus());
