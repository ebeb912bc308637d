import { useState } from 'preact/hooks';
import type { InvitedPerson } from '#approvals';
import { hasCode } from '#hacp';
import { checkInvite } from '#inbox';
import { hasPasskey, unlock } from '../key/device-key.js';
import type { Device } from '../key/device-store.js';
import { useKeyring } from '../key/keyring.js';
import { Text } from '../parts/agent-text.js';
import { Busy, Statement } from '../parts/page.js';
import { Failure, useLoaded, useTask } from '../parts/task.js';
import { hrefOf, replacePage, SERVICE_URL } from '../route.js';
import { clientOf, keyRefusalIn } from '../session.js';
import { NewKey } from './new-key.js';

export function Invite({ invite }: { invite: string }) {
  const { devices } = useKeyring();
  const { value: invited, error, reload } = useLoaded(() => checkInvite(SERVICE_URL, invite));
  if (invited) return <Invited invite={invite} invited={invited} />;
  if (!error) return <Busy />;
  if (!hasCode(error, 'INVITE_INVALID', 'BAD_BODY')) return <Failure error={error} retry={reload} />;
  return (
    <Statement icon="clock" title="This invite is used or has expired">
      <p>An invite link works once. Ask whoever sent it for a new one.</p>
      {devices.length > 0 && (
        <a class="button primary" href={hrefOf()}>
          Open the inbox of this browser
        </a>
      )}
    </Statement>
  );
}

function Invited({ invite, invited }: { invite: string; invited: InvitedPerson }) {
  const { devices } = useKeyring();
  const [held, setHeld] = useState(() => devices.find(({ key }) => key.controller === invited.person));
  return held ? (
    <HeldKey device={held} invite={invite} onUnfit={() => setHeld(undefined)} />
  ) : (
    <NewKey invite={invite} invited={invited} />
  );
}

/** The browser has a key for this person. While that key works, it is used, and the invite is left for another device. */
function HeldKey({ device, invite, onUnfit }: { device: Device; invite: string; onUnfit: () => void }) {
  const { use } = useKeyring();
  const task = useTask();
  const tryKey = async () => {
    const unlocked = await unlock(device);
    try {
      await clientOf(unlocked).list({ limit: 1 });
      await use({ ...unlocked, device: { ...device, invite: undefined } });
    } catch (error) {
      const refusal = keyRefusalIn(error);
      if (!refusal) throw error;
      if (!device.invite || refusal !== 'unknown') return onUnfit();
      // Its first enrolment never finished, so this invite takes over.
      await use({ ...unlocked, device: { ...device, invite } });
    }
    replacePage();
  };
  return (
    <Statement icon="device" tone="brand" title="This browser has a key already">
      <p class="identity">
        <Text>{device.key.controller}</Text>
      </p>
      <p>If that key still works, it is kept. If not, you can make a new one with this invite.</p>
      <Failure error={task.error} />
      <button class="primary" disabled={task.isBusy} onClick={() => task.run(tryKey)}>
        {hasPasskey(device) ? 'Continue with your passkey' : 'Continue'}
      </button>
      {task.error && <button onClick={onUnfit}>Make a new key beside it</button>}
    </Statement>
  );
}
