import { useEffect } from 'preact/hooks';
import { pairingCodeOf } from '#approvals';
import { hasCode, isOutage } from '#hacp';
import type { InboxClient } from '#inbox';
import { admitCommand } from '../devices/admin-commands.js';
import type { Unlocked } from '../key/device-key.js';
import type { Device } from '../key/device-store.js';
import { useKeyring } from '../key/keyring.js';
import { Copyable } from '../parts/copyable.js';
import { Busy, Statement } from '../parts/page.js';
import { Failure, useLoaded } from '../parts/task.js';
import { replacePage, type Route } from '../route.js';
import { clientOf, keyRefusalIn } from '../session.js';
import { KeyRefused } from './key-refused.js';
import { OtherKeys } from './other-keys.js';

const POLL_MS = 1500;

/** Enrols a stored key. If the person has had a key before, it shows the pairing code until this one is admitted. */
export function Enrolling({ unlocked, route }: { unlocked: Unlocked; route: Route }) {
  const { device } = unlocked;
  const { use } = useKeyring();
  const { value, error, reload } = useLoaded(async () => {
    const client = clientOf(unlocked);
    if (await mustWait(client, device)) return { isWaiting: true };
    const oldest = route.page === '' ? (await client.list()).items.at(-1) : undefined;
    if (oldest) replacePage('requests', oldest.id);
    await use({ ...unlocked, device: { ...device, invite: undefined } });
    return { isWaiting: false };
  });
  useEffect(() => {
    const timer = (error ? isOutage(error) : value?.isWaiting) ? setTimeout(reload, POLL_MS) : undefined;
    return () => clearTimeout(timer);
  }, [value, error]);

  const refusal = keyRefusalIn(error);
  if (refusal) return <KeyRefused device={device} why={refusal} />;
  if (hasCode(error, 'INVITE_INVALID'))
    return (
      <Statement icon="clock" title="This device was not added">
        <p>Its invite has expired, or another device used it. Get a new invite link, and open it here.</p>
        <OtherKeys than={device} />
      </Statement>
    );
  if (!value?.isWaiting) return error ? <Failure error={error} retry={reload} /> : <Busy />;
  const code = pairingCodeOf(device.key);
  return (
    <Statement icon="device" tone="brand" title="Type this code on your other device">
      <p class="pairing-code">{code}</p>
      <p>
        There, go to <strong>Devices</strong> and choose <strong>Add a device</strong>. This page goes on by
        itself.
      </p>
      <Failure error={error} />
      <details class="card">
        <summary>I have no other device</summary>
        <div class="stack tight">
          <p>Tell your admin the code, in person or on a call. They admit this device with:</p>
          <Copyable name="command" text={admitCommand(device.key.controller, code)} />
        </div>
      </details>
      <OtherKeys than={device} />
    </Statement>
  );
}

async function mustWait(client: InboxClient, { invite = '', key, label }: Device): Promise<boolean> {
  try {
    return (await client.enrol({ invite, key, label })).state === 'WAITING';
  } catch (error) {
    if (!hasCode(error, 'INVITE_INVALID')) throw error;
    // The key may have been admitted while this page was closed, and its invite deleted since.
    await client.list({ limit: 1 }).catch((refusal: unknown) => {
      throw keyRefusalIn(refusal) === 'unknown' ? error : refusal;
    });
    return false;
  }
}
