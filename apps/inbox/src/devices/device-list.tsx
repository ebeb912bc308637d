import type { Devices } from '#approvals';
import { OtherKeys } from '../enrolment/other-keys.js';
import { hasPasskey } from '../key/device-key.js';
import { Text } from '../parts/agent-text.js';
import { Icon } from '../parts/icon.js';
import { Badge, Busy, Notice, Title } from '../parts/page.js';
import { Failure, useLoaded } from '../parts/task.js';
import { hrefOf } from '../route.js';
import { useSession } from '../session.js';

export type ListedKey = Devices['keys'][number];

export const KeyName = ({ listed: { key, label } }: { listed: ListedKey }) => (
  <>
    <strong>
      <Text>{label ?? 'Key file'}</Text>
    </strong>
    <span class="description">
      <Text>{key.verificationMethod}</Text>
    </span>
  </>
);

export function DeviceList() {
  const { client, device } = useSession();
  const { value: devices, error, reload } = useLoaded(() => client.devices());
  const { value: isKept } = useLoaded(async () => navigator.storage.persisted());
  const stateOf = ({ key }: ListedKey) => {
    if (key.compromisedSince) return <Badge tone="bad">Compromised</Badge>;
    if (key.retiredAt && Date.parse(key.retiredAt) <= Date.now()) return <Badge>Retired</Badge>;
    const isThis = key.verificationMethod === device.key.verificationMethod;
    return isThis ? <Badge tone="brand">This device</Badge> : <Badge tone="good">Can sign</Badge>;
  };
  return (
    <>
      <header>
        <Title>Devices</Title>
        <p class="hint">Each has its own key, and can sign as you.</p>
      </header>
      <Failure error={error} retry={reload} />
      {!devices && !error && <Busy />}
      {devices && (
        <ul class="card rows">
          {devices.keys.map((listed) => (
            <li class="spread">
              <span>
                <KeyName listed={listed} />
              </span>
              {stateOf(listed)}
            </li>
          ))}
        </ul>
      )}
      {!!devices?.waiting.length && (
        <Notice tone="warn">
          <p>A device is waiting to be added. If it is yours, choose Add a device and type its code.</p>
        </Notice>
      )}
      <a class="button primary" href={hrefOf('devices', 'add')}>
        Add a device
      </a>
      <a class="button" href={hrefOf('devices', 'lost')}>
        I have lost a device
      </a>
      <section class="card stack tight">
        <h2>The key in this browser</h2>
        <p>
          {hasPasskey(device)
            ? 'It is locked by your passkey, and stays unlocked until you close or reload this page.'
            : 'It has no passkey, so anyone who can use this browser can sign as you. Keep the screen locked.'}
        </p>
        <p class="hint">
          Clearing this site's data deletes it{isKept ? '' : ', and the browser may do so by itself'}. A
          second device spares you a call to your admin.
        </p>
        {hasPasskey(device) && (
          <button onClick={() => location.reload()}>
            <Icon name="lock" />
            Lock now
          </button>
        )}
      </section>
      <OtherKeys than={device} />
    </>
  );
}
