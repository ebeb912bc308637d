import type { Authority } from '#approvals';
import { sameJson } from '#hacp';
import { localTime, usageUnder } from '#inbox';
import { capitalized } from '#words';
import { Text } from '../parts/agent-text.js';
import { Badge, type Tone } from '../parts/page.js';
import { mayHold, type Holder, type Standing } from './holders.js';
import { RevokeButton } from './revoke.js';
import { Meters } from './usage.js';

const TONES: Record<Standing, Tone> = {
  'in force': 'good',
  'not yet valid': 'warn',
  unknown: 'warn',
  ended: 'plain',
  revoked: 'bad',
  invalid: 'bad',
};

export type End = (id: string) => Promise<void>;

export const HolderList = ({
  authority,
  holders,
  end,
}: {
  authority: Authority;
  holders: Holder[];
  end: End;
}) => (
  <ul class="holders stack tight">
    {holders.map((holder) => {
      const { mandate, standing, until, delegates } = holder;
      const isSubAgent = mandate.parentMandateRef !== undefined;
      const usage = usageUnder(authority, mandate) ?? [];
      const repeatsDecision = !isSubAgent && sameJson(usage, usageUnder(authority, authority.decision) ?? []);
      return (
        <li key={mandate.id}>
          <p class="spread">
            <span class="label">{isSubAgent ? 'Sub-agent' : 'Agent'}</span>
            <Badge tone={TONES[standing]}>{capitalized(standing)}</Badge>
          </p>
          <p class="value">
            <Text>{mandate.subject}</Text>
          </p>
          {standing !== 'revoked' && (
            <p class="hint">
              Until {localTime(until)}, with <Text>{mandate.audience.join(', ')}</Text>
            </p>
          )}
          {usage.length > 0 && !repeatsDecision && <Meters lines={usage} hasEnded={!mayHold(holder)} />}
          {isSubAgent && mayHold(holder) && (
            <RevokeButton quiet label="Revoke this sub-agent" act={() => end(mandate.id)}>
              End this sub-agent's authority, and any that it passed on?
            </RevokeButton>
          )}
          {delegates.length > 0 && <HolderList authority={authority} holders={delegates} end={end} />}
        </li>
      );
    })}
  </ul>
);
