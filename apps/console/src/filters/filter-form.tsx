import type { ComponentChildren } from 'preact';
import type { RecordQuery } from '#evidence';
import { Verdict } from '#hacp';
import { Kind } from '#rules';
import { submitting } from '../form-fields.js';
import { go, hrefOf } from '../route.js';

type Name = keyof RecordQuery | 'severity';
type Values = Partial<Record<Name, string>>;

/** A choice's `none` is what it means to choose nothing. */
const FIELDS: Record<Name, { label: string; options?: readonly string[]; none?: string }> = {
  principal: { label: 'Principal' },
  agent: { label: 'Agent' },
  receiver: { label: 'Receiver' },
  action: { label: 'Action type' },
  actionDigest: { label: 'Action digest' },
  id: { label: 'Record id' },
  party: { label: 'Party (signer, or named)' },
  decision: { label: 'Decision id' },
  mandate: { label: 'Mandate id' },
  under: { label: 'At or under Mandate id' },
  kind: { label: 'Kind', options: Kind.options.filter((kind) => kind !== 'coop') },
  verdict: { label: 'Verdict', options: Verdict.options },
  severity: { label: 'Severity', options: ['violation', 'notice'] },
  from: { label: 'From (UTC)' },
  to: { label: 'To (UTC)' },
  clock: { label: 'Which time', options: ['claimed'], none: 'recorded' },
};

/** Every filter of a page has a field, so that the form always shows the whole selection. */
export function FilterForm({
  page,
  values,
  fields,
  more = [],
  fixed,
  submit,
  children,
}: {
  page: string;
  values: Values;
  fields: Name[];
  /** Folded away until one of them is used. */
  more?: Name[];
  /** The page's other parameters. */
  fixed?: Record<string, string>;
  submit: string;
  children?: ComponentChildren;
}) {
  const group = (names: Name[]) => (
    <div class="fields">
      {names.map((name) => (
        <Field name={name} value={values[name]} />
      ))}
    </div>
  );
  return (
    <form role="search" onSubmit={submitting((given) => go(hrefOf(page, { ...fixed, ...given })))}>
      {group(fields)}
      {more.length > 0 && (
        <details open={more.some((name) => values[name] !== undefined)}>
          <summary>More filters</summary>
          {group(more)}
        </details>
      )}
      <div class="actions">
        <button class="main">{submit}</button>
        {children}
      </div>
    </form>
  );
}

function Field({ name, value }: { name: Name; value?: string }) {
  const { label, options, none = 'any' } = FIELDS[name];
  if (name === 'from' || name === 'to') {
    const inUtc = value && new Date(value).toISOString().replace(/(:00)?\.000Z$|Z$/, '');
    return (
      <label>
        {label}
        <input name={name} type="datetime-local" defaultValue={inUtc} />
      </label>
    );
  }
  return (
    <label>
      {label}
      {options ? (
        <select name={name}>
          <option value="">{none}</option>
          {[...new Set([...options, value ?? none])]
            .filter((option) => option !== none)
            .map((option) => (
              <option selected={option === value}>{option}</option>
            ))}
        </select>
      ) : (
        <input name={name} defaultValue={value} spellcheck={false} autocapitalize="off" />
      )}
    </label>
  );
}
