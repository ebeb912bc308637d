import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readConfirmation } from '#approvals';
import { answerReview, startService } from '../support/approvals.js';
import { party } from '../support/cast.js';
import { openApi } from '../support/gateway.js';
import { ADMIN, serve } from '../support/ledger.js';
import { folderWithCommand, launch, ROOT } from '../support/processes.js';

const EXAMPLE = join(ROOT, 'examples/python-shop');

test("the Python shop's README works as pasted", async () => {
  const ledger = await serve();
  const service = await startService({ ledger });
  const alice = party('alice', {}, 'did:web:acme.example:users:alice');
  await ledger.register([alice]);
  const inbox = service.inboxOf(alice);

  const cwd = folderWithCommand();
  for (const name of ['shop.py', 'gateway.yaml']) copyFileSync(join(EXAMPLE, name), join(cwd, name));
  const spare = [await openApi(), await openApi()];
  for (const server of spare) server.close();
  const [shopPort, gatewayPort] = spare.map(({ url }) => new URL(url).port);
  const manual = readFileSync(join(EXAMPLE, 'README.md'), 'utf8');
  const [script, expected] = [...manual.matchAll(/```\w+\n([^]*?)```/g)].map(([, block]) => block);
  const pasted = script.replaceAll('9000', shopPort).replace('order.js', join(EXAMPLE, 'order.js'));
  const env = {
    LEDGER_URL: ledger.url,
    LEDGER_TOKEN: ADMIN,
    LEDGER_APPROVALS_URL: service.url,
    LEDGER_GATEWAY_PORT: gatewayPort,
    GATEWAY_URL: spare[1].url,
    PATH: `${cwd}:${process.env.PATH}`,
  };
  const shell = launch('bash', ['-ec', `trap 'kill $(jobs -p)' EXIT\n${pasted}`], { cwd, env });

  const [, proposal] = await shell.printed(/#\/requests\/(\S+)\n/);
  for (const line of [/Gateway is listening/, /^listening on/m]) await shell.printed(line);
  await inbox.approve(proposal, readConfirmation((await inbox.item(proposal)).message));
  const [, review] = await shell.printed(/FAILED\n.*#\/requests\/(\S+)\n/);
  await answerReview({ ...alice, inbox }, review);
  const { code, stdout } = await shell.done;
  expect([code, stdout.match(/^(\/|Left).*\n/gm).join('')]).toEqual([0, expected]);
});
