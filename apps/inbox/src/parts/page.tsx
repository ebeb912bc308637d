import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon, type IconName } from './icon.js';

export type Tone = 'plain' | 'brand' | 'good' | 'warn' | 'bad';

/** A page's heading. It takes the focus, so that a screen reader announces the new page, which starts at its top. */
export function Title({ children }: { children: string }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [children]);
  return (
    <h1 ref={heading} tabIndex={-1}>
      {children}
    </h1>
  );
}

export type Wording = [icon: IconName, tone: Tone, title: string, meaning: string];

/** A page that says one thing. */
export const Statement = (props: {
  icon: IconName;
  tone?: Tone;
  title: string;
  children?: ComponentChildren;
}) => (
  <div class="statement stack">
    <span class={`emblem large ${props.tone ?? 'plain'}`}>
      <Icon name={props.icon} />
    </span>
    <Title>{props.title}</Title>
    {props.children}
  </div>
);

const NOTICE_ICONS = {
  plain: 'info',
  brand: 'info',
  good: 'check',
  warn: 'warning',
  bad: 'warning',
} as const;

export const Notice = (props: { tone?: Tone; role?: 'alert' | 'status'; children: ComponentChildren }) => (
  <div class={`notice ${props.tone ?? 'plain'}`} role={props.role}>
    <Icon name={NOTICE_ICONS[props.tone ?? 'plain']} />
    <div class="stack tight">{props.children}</div>
  </div>
);

export const Badge = ({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const BackLink = ({ href, children }: { href: string; children: string }) => (
  <a class="back" href={href}>
    <Icon name="back" />
    {children}
  </a>
);

export const Busy = () => (
  <p class="busy" role="status" aria-busy="true">
    Loading…
  </p>
);
