import { unlock } from '../key/device-key.js';
import type { Device } from '../key/device-store.js';
import { useKeyring } from '../key/keyring.js';
import { Text } from '../parts/agent-text.js';
import { Statement } from '../parts/page.js';
import { Failure, useTask } from '../parts/task.js';
import { OtherKeys } from './other-keys.js';

export function Locked({ device }: { device: Device }) {
  const { use } = useKeyring();
  const task = useTask();
  return (
    <Statement icon="lock" tone="brand" title="Unlock your inbox">
      <p class="identity">
        <Text>{device.key.controller}</Text>
      </p>
      <Failure error={task.error} />
      <button
        class="primary"
        disabled={task.isBusy}
        onClick={() => task.run(async () => use(await unlock(device)))}
      >
        Unlock with your passkey
      </button>
      {task.error && (
        <p class="hint">
          If the passkey is gone, so is this key. Get a new invite link, from another of your devices or from
          your admin, and open it here.
        </p>
      )}
      <OtherKeys than={device} />
    </Statement>
  );
}
