import { createRequire } from 'node:module';
import { Command } from 'commander';
import { actions } from './commands/actions.js';
import { approvalsPeople } from './commands/approvals-people.js';
import { approvals } from './commands/approvals.js';
import { backup } from './commands/backup.js';
import { coop } from './commands/coop.js';
import { demo } from './commands/demo.js';
import { erase } from './commands/erase.js';
import { exportBundle } from './commands/export.js';
import { findings } from './commands/findings.js';
import { fsck } from './commands/fsck.js';
import { gateway } from './commands/gateway.js';
import { hold } from './commands/hold.js';
import { inbox } from './commands/inbox.js';
import { info } from './commands/info.js';
import { keygen } from './commands/keygen.js';
import { keys } from './commands/keys.js';
import { login } from './commands/login.js';
import { mcp } from './commands/mcp.js';
import { migrateStore } from './commands/migrate-store.js';
import { monitor } from './commands/monitor.js';
import { offboard } from './commands/offboard.js';
import { rebuild } from './commands/rebuild.js';
import { receivers } from './commands/receivers.js';
import { replayDeadLetters } from './commands/replay-dead-letters.js';
import { restore } from './commands/restore.js';
import { revoke } from './commands/revoke.js';
import { rotateKey } from './commands/rotate-key.js';
import { search } from './commands/search.js';
import { secrets } from './commands/secrets.js';
import { serve } from './commands/serve.js';
import { signIn } from './commands/sign-in.js';
import { sign } from './commands/sign.js';
import { status } from './commands/status.js';
import { submit } from './commands/submit.js';
import { tokens } from './commands/tokens.js';
import { usage } from './commands/usage.js';
import { verify } from './commands/verify.js';
import { webhooks } from './commands/webhooks.js';
import { runProgram } from './run-program.js';
import { IN_PARALLEL } from './signature-pool.js';

const { version } = createRequire(import.meta.url)('#package') as { version: string };

const program = new Command('hacp-ledger')
  .description("An audit and revocation ledger for what AI agents do on people's authority.")
  .version(version)
  .showHelpAfterError('(add --help for more)')
  .addHelpText(
    'after',
    '\nExit codes: 0 done, 1 failed, 2 wrong call, 3 see the help of status, verify, actions, erase, receivers and restore, 4 the ledger has signed a format that this release does not know.\nStart with: hacp-ledger demo',
  )
  .exitOverride();

for (const register of [
  demo,
  serve,
  approvals,
  approvalsPeople,
  mcp,
  gateway,
  rebuild,
  fsck,
  backup,
  restore,
  secrets,
  rotateKey,
  info,
  keygen,
  keys,
  tokens,
  login,
  signIn,
  sign,
  submit,
  revoke,
  offboard,
  receivers,
  status,
  usage,
  search,
  findings,
  exportBundle,
  verify,
  actions,
  monitor,
  webhooks,
  coop,
  erase,
  hold,
  inbox,
  migrateStore,
  replayDeadLetters,
]) {
  register(program, IN_PARALLEL);
}
await runProgram(program);
