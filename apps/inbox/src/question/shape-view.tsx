import type { ComponentChildren } from 'preact';
import type { CompositeShape, Shape } from '#hcp';
import { Text } from '../parts/agent-text.js';
import { Renderer } from '../renderer/renderer.js';
import { draftOf, jsonText, readLeaf, type Draft, type Form, type Leaf } from './draft.js';
import { Continuous, Discrete, Option, Symbolic } from './leaf-controls.js';
import { lookAlikesIn } from './look-alikes.js';

interface Props<S> {
  shape: S;
  form: Form;
  /** Its key, in a composite. */
  name?: string;
}

export function ShapeView({ shape, form, name }: Props<Shape>) {
  if (shape.type === 'COMPOSITE') return <Composite shape={shape} form={form} name={name} />;
  const caption = <Caption shape={shape} name={name} />;
  if (form.isFixed(shape))
    return (
      <div class="field">
        <p class="caption">{caption}</p>
        <div class="offered">{offered(shape)}</div>
      </div>
    );
  const draft = form.drafts.get(shape) ?? draftOf(shape);
  const fault = form.showsFaults ? readLeaf(shape, draft).fault : undefined;
  const control = { caption, draft, fault, onChange: (next: Draft) => form.change([[shape, next]]) };
  if (shape.type === 'DISCRETE') return <Discrete leaf={shape} {...control} />;
  return shape.type === 'CONTINUOUS' ? (
    <Continuous leaf={shape} {...control} />
  ) : (
    <Symbolic leaf={shape} {...control} />
  );
}

function Composite({ shape, form, name }: Props<CompositeShape>) {
  return (
    <fieldset class={`stack ${name === undefined ? '' : 'nested'}`}>
      {(name !== undefined || shape.label || shape.description) && (
        <legend class="group">
          <Caption shape={shape} name={name} />
        </legend>
      )}
      {shape.fields.map(({ key, shape: inner }) => {
        const view = <ShapeView shape={inner} form={form} name={key} />;
        if (
          inner.type !== 'SYMBOLIC' ||
          !/^text\/html\s*(;|$)/i.test(inner.mimeType ?? '') ||
          typeof inner.value !== 'string'
        )
          return view;
        return (
          <div>
            <Renderer html={inner.value} around={shape} form={form} />
            {/* What a renderer puts in its own leaf is sent too, so it is not left folded away. */}
            <details open={form.drafts.has(inner)}>
              <summary>{form.drafts.has(inner) ? 'What the view reports' : "The view's source"}</summary>
              {view}
            </details>
          </div>
        );
      })}
      {shape.fields.length === 0 && <p class="hint">There is nothing to fill in.</p>}
    </fieldset>
  );
}

function Caption({ shape: { label, description }, name }: { shape: Shape; name?: string }) {
  const title = label?.trim() ? label : name;
  return (
    <>
      {title === undefined ? 'No title' : <Option option={title} />}
      {description && (
        <span class="description">
          <Text lines>{description}</Text>
        </span>
      )}
    </>
  );
}

function offered(leaf: Leaf): ComponentChildren {
  const { value } = leaf;
  if (leaf.type === 'SYMBOLIC' && value !== undefined)
    return typeof value === 'string' ? (
      value ? (
        <Text lines>{value}</Text>
      ) : (
        <Option option="" />
      )
    ) : (
      <code>{jsonText(value)}</code>
    );
  if (leaf.type === 'CONTINUOUS' && typeof value === 'number')
    return (
      <>
        <strong>{value}</strong> <Text>{leaf.unit ?? ''}</Text>
        <p class="hint">
          On a scale from {leaf.min} to {leaf.max}
        </p>
      </>
    );
  if (leaf.type !== 'DISCRETE') return <em class="hint">No value</em>;
  const { chosen = [] } = draftOf(leaf);
  const doubtful = lookAlikesIn(leaf.options);
  return (
    <ul>
      {[...new Set(leaf.options)].map((option) => (
        <li class={chosen.includes(option) ? 'chosen' : 'hint'}>
          <span class="mark">{chosen.includes(option) ? 'Offered' : ''}</span>
          <span>
            <Option option={option} isDoubtful={doubtful.has(option)} />
          </span>
        </li>
      ))}
    </ul>
  );
}
