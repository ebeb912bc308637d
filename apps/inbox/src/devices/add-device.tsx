import { useState } from 'preact/hooks';
import { keyWithCode, type Invite } from '#approvals';
import { Text } from '../parts/agent-text.js';
import { Copyable } from '../parts/copyable.js';
import { bound, Field, VERBATIM } from '../parts/field.js';
import { BackLink, Statement, Title } from '../parts/page.js';
import { Failure, onSubmit, useTask } from '../parts/task.js';
import { RelativeTime } from '../parts/time.js';
import { hrefOf } from '../route.js';
import { useSession } from '../session.js';
import { QrCode } from './qr-code.js';

export function AddDevice() {
  const { client } = useSession();
  const [inviting, admitting] = [useTask(), useTask()];
  const [invite, setInvite] = useState<Invite>();
  const [code, setCode] = useState('');
  const [added, setAdded] = useState<string>();

  // No waiting device's code is ever shown here. Only one that is read off the new device proves which key it holds.
  const admit = async () => {
    const found = keyWithCode((await client.devices()).waiting, code);
    if (!found) throw new Error('No waiting device has this code. Check it against the new device.');
    await client.admit(found.key);
    setAdded(found.label);
  };

  if (added !== undefined)
    return (
      <Statement icon="check" tone="good" title="Device added">
        <p>
          <Text>{added}</Text> can now sign as you.
        </p>
        <a class="button primary" href={hrefOf('devices')}>
          See your devices
        </a>
      </Statement>
    );
  return (
    <>
      <BackLink href={hrefOf('devices')}>Devices</BackLink>
      <Title>Add a device</Title>
      <section class="card stack">
        <h2>1. Open an invite on the new device</h2>
        {invite ? (
          <>
            <QrCode text={invite.url} label="The invite link, as a QR code" />
            <Copyable name="link" text={invite.url} />
            <p class="hint">
              It works once, and expires <RelativeTime time={invite.expiresAt} />.
            </p>
          </>
        ) : (
          <button
            disabled={inviting.isBusy}
            onClick={() => inviting.run(async () => setInvite(await client.inviteDevice()))}
          >
            Show a link and QR code
          </button>
        )}
        <Failure error={inviting.error} />
      </section>
      <form class="card stack" onSubmit={onSubmit(() => admitting.run(admit))}>
        <h2>2. Type the code that it shows</h2>
        <Field
          label="Pairing code"
          hint="Only from a device in your own hands. Whoever sends you a code could sign as you."
        >
          {(control) => (
            <input
              {...control}
              {...VERBATIM}
              {...bound(code, setCode)}
              class="code"
              autocapitalize="characters"
              placeholder="XXXX-XXXX-XXXX-XXXX"
            />
          )}
        </Field>
        <Failure error={admitting.error} />
        <button class="primary" disabled={admitting.isBusy}>
          Add this device
        </button>
      </form>
    </>
  );
}
