import { useRef, useState } from 'preact/hooks';
import type { InvitedPerson } from '#approvals';
import { createKey } from '../key/device-key.js';
import { useKeyring } from '../key/keyring.js';
import { createPasskey, mayHavePrf } from '../key/passkey.js';
import { Text } from '../parts/agent-text.js';
import { bound, Field } from '../parts/field.js';
import { Statement } from '../parts/page.js';
import { Failure, onSubmit, useLoaded, useTask } from '../parts/task.js';
import { replacePage } from '../route.js';
import { deviceName } from './device-name.js';

export function NewKey({
  invite,
  invited: { person, organization },
}: {
  invite: string;
  invited: InvitedPerson;
}) {
  const { use } = useKeyring();
  const task = useTask();
  const [name, setName] = useState(deviceName);
  const { value: offersPasskey } = useLoaded(() => mayHavePrf().catch(() => false));
  // Kept across attempts, so that closing the second prompt does not leave a passkey behind each time.
  const passkey = useRef<ArrayBuffer>();

  const setUp = (withPasskey: boolean) =>
    task.run(async () => {
      if (withPasskey) passkey.current ??= await createPasskey(person);
      const label = name.trim() || deviceName();
      await use(await createKey({ person, label, invite }, withPasskey ? passkey.current : undefined));
      replacePage();
    });

  return (
    <Statement icon="inbox" tone="brand" title="Set up your inbox">
      <p>Your agents ask you here before they act. You answer with a key that never leaves this browser.</p>
      <form class="stack" onSubmit={onSubmit(() => setUp(!!offersPasskey))}>
        <div class="card stack">
          <div>
            <h2 class="label">You will sign as</h2>
            <p class="value">
              <Text>{person}</Text>
            </p>
            {organization !== undefined && (
              <p class="hint">
                of <Text>{organization}</Text>
              </p>
            )}
          </div>
          <Field label="Name of this device">
            {(control) => <input {...control} {...bound(name, setName)} maxLength={100} />}
          </Field>
        </div>
        <Failure error={task.error} />
        <button class="primary" disabled={task.isBusy || offersPasskey === undefined}>
          Set up this device
        </button>
        {offersPasskey && task.error && (
          <button type="button" onClick={() => setUp(false)}>
            Set up without a passkey
          </button>
        )}
        <p class="hint centred">
          {offersPasskey && !task.error
            ? 'A passkey locks the key. Your device may ask for it twice.'
            : 'Without a passkey, anyone who can use this browser can sign as you.'}
        </p>
      </form>
    </Statement>
  );
}
