import type { Device } from '../key/device-store.js';
import { Text } from '../parts/agent-text.js';
import { Statement } from '../parts/page.js';
import type { KeyRefusal } from '../session.js';
import { OtherKeys } from './other-keys.js';

const WORDING: Record<KeyRefusal, [title: string, meaning: string]> = {
  compromised: [
    "This browser's key is marked compromised",
    'It can sign nothing more, and the authority that it gave has ended.',
  ],
  retired: ["This browser's key is retired", 'It can sign nothing more.'],
  unknown: ["The ledger does not know this browser's key", 'The service may have been set up anew.'],
};

export function KeyRefused({ device, why }: { device: Device; why: KeyRefusal }) {
  const [title, meaning] = WORDING[why];
  return (
    <Statement icon="warning" tone="bad" title={title}>
      <p>{meaning}</p>
      <p class="identity">
        <Text>{device.key.verificationMethod}</Text>
      </p>
      <div class="card stack tight">
        <h2>To set it up again</h2>
        <p>
          Open a new invite link here. Get one from <strong>Devices</strong> on another of your devices, or
          from your admin.
        </p>
      </div>
      <OtherKeys than={device} />
    </Statement>
  );
}
