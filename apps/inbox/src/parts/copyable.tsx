import { useState } from 'preact/hooks';

/** Text to pass on, with a button that copies it. */
export function Copyable({ text, name }: { text: string; name: string }) {
  const [copied, setCopied] = useState<{ text: string; worked: boolean }>();
  const copy = () =>
    void navigator.clipboard.writeText(text).then(
      () => setCopied({ text, worked: true }),
      () => setCopied({ text, worked: false }),
    );
  return (
    <div class="copyable">
      <code>{text}</code>
      <button type="button" class="link" onClick={copy} aria-live="polite">
        {copied?.text !== text
          ? `Copy the ${name}`
          : copied.worked
            ? 'Copied'
            : 'Select it and copy it yourself'}
      </button>
    </div>
  );
}
