import { useState } from 'preact/hooks';
import { everyItem } from '#client';
import { counted } from '#plural';
import { revoke, RevokeButton } from '../agents/revoke.js';
import { Copyable } from '../parts/copyable.js';
import { Choice } from '../parts/field.js';
import { BackLink, Busy, Notice, Title } from '../parts/page.js';
import { Failure, useLoaded } from '../parts/task.js';
import { hrefOf } from '../route.js';
import { useSession } from '../session.js';
import { compromiseCommand } from './admin-commands.js';
import { KeyName, type ListedKey } from './device-list.js';

const idOf = ({ key }: ListedKey): string => key.verificationMethod;

export function LostDevice() {
  const { client, device } = useSession();
  const { value: devices, error, reload } = useLoaded(() => client.devices());
  const [lost, setLost] = useState<string>();
  const keys = devices?.keys.filter(({ key }) => !key.compromisedSince) ?? [];
  const others = keys.filter((each) => idOf(each) !== device.key.verificationMethod);
  return (
    <>
      <BackLink href={hrefOf('devices')}>Devices</BackLink>
      <Title>A lost device</Title>
      <Failure error={error} retry={reload} />
      {!devices && !error && <Busy />}
      {devices && (
        <div class="card">
          <fieldset class="stack tight">
            <legend>Which one is lost?</legend>
            {others.map((each) => (
              <Choice
                type="radio"
                name="lost"
                checked={idOf(each) === lost}
                onChange={() => setLost(idOf(each))}
              >
                <KeyName listed={each} />
              </Choice>
            ))}
            {others.length === 0 && <p class="hint">No other device can sign as you.</p>}
          </fieldset>
        </div>
      )}
      {lost !== undefined && (
        <div class="stack" key={lost}>
          <TellAdmin lost={lost} keys={keys} />
          <RevokeSigned lost={lost} keys={keys} />
        </div>
      )}
    </>
  );
}

/** The keys that fall with a lost one: those that it vouched for, and theirs. */
function vouchedFor(lost: string, keys: ListedKey[]): ListedKey[] {
  const fallen = new Set([lost]);
  for (const id of fallen) for (const each of keys) if (each.key.vouchedBy === id) fallen.add(idOf(each));
  return keys.filter((each) => idOf(each) !== lost && fallen.has(idOf(each)));
}

function TellAdmin({ lost, keys }: { lost: string; keys: ListedKey[] }) {
  const own = useSession().device.key.verificationMethod;
  const [held, setHeld] = useState([own]);
  const atRisk = vouchedFor(lost, keys);
  return (
    <section class="card stack">
      <h2>1. Tell your admin</h2>
      <p>
        Only an admin can stop its key. That ends all the authority that it gave, and stops the devices that
        it added.
      </p>
      {atRisk.length > 0 && (
        <fieldset class="stack tight">
          <legend>Which of these do you still have?</legend>
          {atRisk.map((each) => (
            <Choice
              checked={held.includes(idOf(each))}
              onChange={(isOn) =>
                setHeld(isOn ? [...held, idOf(each)] : held.filter((id) => id !== idOf(each)))
              }
            >
              <KeyName listed={each} />
            </Choice>
          ))}
          <p class="hint">Tick only those that you know. A thief may have added one.</p>
        </fieldset>
      )}
      <Copyable
        name="command"
        text={compromiseCommand(
          lost,
          atRisk.map(idOf).filter((id) => held.includes(id)),
        )}
      />
    </section>
  );
}

function RevokeSigned({ lost, keys }: { lost: string; keys: ListedKey[] }) {
  const { client, device } = useSession();
  const [revoked, setRevoked] = useState<number>();
  const signers = new Set([lost, ...vouchedFor(lost, keys).map(idOf)]);
  signers.delete(device.key.verificationMethod);
  const revokeAll = async () => {
    let count = 0;
    for await (const { decision, status, mandates } of everyItem(({ cursor }) =>
      client.authority({ cursor }),
    )) {
      // A stolen key can also issue a new Mandate under a Decision that another key signed.
      const signed = signers.has(decision.attestation.proof.verificationMethod)
        ? [{ id: decision.id, status }]
        : mandates.flatMap(({ mandate: { id, proof }, status }) =>
            signers.has(proof.verificationMethod) ? { id, status } : [],
          );
      for (const { id } of signed.filter((each) => each.status !== 'REVOKED')) {
        await revoke(client, id, 'Signed on a device that is lost');
        count++;
      }
    }
    setRevoked(count);
  };
  return (
    <section class="card stack">
      <h2>2. Revoke at once</h2>
      <p>
        You need not wait for your admin to end what it has signed so far. Until they act, it can sign more.
      </p>
      {revoked !== undefined && (
        <Notice tone="good" role="status">
          <p>
            {revoked === 0
              ? 'Nothing that it signed is left to revoke.'
              : `Revoked ${counted(revoked, 'approval')}.`}
          </p>
        </Notice>
      )}
      <RevokeButton label="Revoke what it signed" act={revokeAll}>
        End all authority that was given on that device
        {signers.size > 1 && ', or on others that it added, apart from this one'}?
      </RevokeButton>
    </section>
  );
}
