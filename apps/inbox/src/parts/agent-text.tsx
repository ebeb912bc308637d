import { useState } from 'preact/hooks';
import { shown } from '#inbox';

/** Text that someone else wrote. Invisible characters are spelled out, and its direction cannot affect the words around it. */
export const Text = ({ children, lines = false }: { children: string; lines?: boolean }) => (
  <bdi class="text">{lines ? children.split(/\r?\n/).map(shown).join('\n') : shown(children)}</bdi>
);

const SHORT = 140;

/** Why the agent says that it asks. It is set apart, since nothing has checked it. */
export function Reason({ text }: { text: string }) {
  const [isOpen, setOpen] = useState(false);
  if (text.trim() === '') return null;
  const start = Array.from(text.replace(/\s+/g, ' ')).slice(0, SHORT + 1);
  const isLong = start.length > SHORT || text.includes('\n');
  return (
    <section class="reason" aria-label="The agent's reason">
      <h2 class="label">The agent's reason · not verified</h2>
      <p>
        <Text lines>{isLong && !isOpen ? `${start.slice(0, SHORT).join('')}…` : text}</Text>
      </p>
      {isLong && (
        <button type="button" class="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : 'Show all'}
        </button>
      )}
    </section>
  );
}
