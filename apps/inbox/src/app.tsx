import { Enrolling } from './enrolment/enrolling.js';
import { Invite } from './enrolment/invite.js';
import { Locked } from './enrolment/locked.js';
import { NotEnrolled } from './enrolment/not-enrolled.js';
import { KeyringContext, useKeyringState, type Keyring } from './key/keyring.js';
import { lackOfBrowser } from './key/browser-support.js';
import { Busy, Statement } from './parts/page.js';
import { Failure, useLoaded } from './parts/task.js';
import { useRoute, type Route } from './route.js';
import { Shell } from './shell.js';

export function App() {
  const route = useRoute();
  const { value: browser } = useLoaded(async () => ({ lack: await lackOfBrowser() }));
  if (browser && !browser.lack) return <WithKeyring route={route} />;
  return (
    <main class="alone">
      {browser?.lack ? (
        <Statement icon="warning" tone="warn" title={browser.lack.title}>
          <p>{browser.lack.advice}</p>
        </Statement>
      ) : (
        <Busy />
      )}
    </main>
  );
}

function WithKeyring({ route }: { route: Route }) {
  const { keyring, error } = useKeyringState();
  if (!keyring) return <main class="alone">{error ? <Failure error={error} /> : <Busy />}</main>;
  const { unlocked } = keyring;
  const isInvited = route.page === 'invite' && !!route.id;
  return (
    <KeyringContext.Provider value={keyring}>
      {unlocked && !unlocked.device.invite && !isInvited ? (
        <Shell key={unlocked.signer.verificationMethod} unlocked={unlocked} route={route} />
      ) : (
        <main class="alone">
          <Entrance keyring={keyring} route={route} />
        </main>
      )}
    </KeyringContext.Provider>
  );
}

/** The pages on the way to a key that is enrolled and unlocked. */
function Entrance({ keyring: { devices, unlocked }, route }: { keyring: Keyring; route: Route }) {
  if (route.page === 'invite' && route.id) return <Invite key={route.id} invite={route.id} />;
  if (unlocked)
    return <Enrolling key={unlocked.signer.verificationMethod} unlocked={unlocked} route={route} />;
  return devices[0] ? <Locked device={devices[0]} /> : <NotEnrolled />;
}
