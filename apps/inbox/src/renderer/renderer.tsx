import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { isObject } from '#hacp';
import type { CompositeShape } from '#hcp';
import { Text } from '../parts/agent-text.js';
import type { Form } from '../question/draft.js';
import { draftsFrom, startOf } from './returned-values.js';

interface Props {
  html: string;
  /** The composite that holds the renderer. Its fields are the ones that the renderer may fill. */
  around: CompositeShape;
  form: Form;
}

/** An agent's own view of its question. It runs only while it is open, and covers the button that sends the answer. */
export function Renderer(props: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <div class="stack tight">
      <button type="button" onClick={() => setOpen(true)}>
        Open the agent's view
      </button>
      <p class="hint">
        It is the agent's own code, run in a sandbox. It can fill in this form, and cannot send it.
      </p>
      {isOpen && <Sandbox {...props} onClose={() => setOpen(false)} />}
    </div>
  );
}

function Sandbox({ html, around, form, onClose }: Props & { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const frame = useRef<HTMLIFrameElement>(null);
  const [status, setStatus] = useState('');

  useLayoutEffect(() => {
    const receive = ({ source, data }: MessageEvent<unknown>) => {
      // Every sandboxed frame has the origin "null", so only the source tells whose message this is.
      if (!dialog.current?.open || source !== frame.current?.contentWindow) return;
      if (!isObject(data) || data.type !== 'hcp:value') return;
      try {
        const drafts = draftsFrom(data.value, around, form.isFixed);
        form.change(drafts);
        setStatus(drafts.length > 0 ? 'It has filled in the form. Check it before you send.' : '');
      } catch (error) {
        setStatus(`Ignored what it sent: ${(error as Error).message}`);
      }
    };
    dialog.current?.showModal();
    addEventListener('message', receive);
    return () => removeEventListener('message', receive);
  }, []);

  const start = () =>
    frame.current?.contentWindow?.postMessage({ html, init: startOf(around, form.drafts) }, '*');
  return (
    <dialog ref={dialog} aria-label="The agent's view" onClose={onClose}>
      <header>
        <p>
          <strong>Drawn by the agent.</strong> Nothing in it can sign. Type no secrets into it.
        </p>
        <button type="button" class="dark" onClick={() => dialog.current?.close()}>
          Done
        </button>
      </header>
      <iframe
        ref={frame}
        title="The agent's view"
        sandbox="allow-scripts"
        src="sandbox.html"
        onLoad={start}
      />
      <p class="hint" role="status">
        <Text>{status}</Text>
      </p>
    </dialog>
  );
}
