import { unlock } from '../key/device-key.js';
import type { Device } from '../key/device-store.js';
import { useKeyring } from '../key/keyring.js';
import { Text } from '../parts/agent-text.js';
import { Failure, useTask } from '../parts/task.js';

/** Switches to another key in this browser, such as that of a second identity. */
export function OtherKeys({ than }: { than: Device }) {
  const { devices, use } = useKeyring();
  const task = useTask();
  const others = devices.filter(({ key }) => key.verificationMethod !== than.key.verificationMethod);
  return (
    <>
      {others.map((device) => (
        <button type="button" onClick={() => task.run(async () => use(await unlock(device)))}>
          <span>
            Switch to <Text>{device.key.controller}</Text> (<Text>{device.label}</Text>)
          </span>
        </button>
      ))}
      <Failure error={task.error} />
    </>
  );
}
