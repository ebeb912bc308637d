import type { Command } from 'commander';
import { counted } from '#plural';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import {
  deliveryLines,
  NO_RECEIVERS,
  receiverTable,
  waitForReceivers,
  withWait,
  type WaitOptions,
} from '../delivery.js';
import { explainMissingRoute } from '../older-ledger.js';
import { collect } from '../option-rules.js';
import { print, warn } from '../output.js';

export function receivers(program: Command): void {
  withWait(clientCommand(program, 'receivers'))
    .summary('list who follows the revocation feed, and how much of it each holds')
    .description(
      'List the mirrors with the feed position that each has reported, and the feed tokens that report none. With --wait, wait until all hold the feed as it is now.',
    )
    .option(
      '--forget <mirror>',
      'first forget a mirror that has died, so that nothing waits for it (repeatable)',
      collect,
    )
    .action(async ({ forget = [], ...options }: ConnectOptions & WaitOptions & { forget?: string[] }) => {
      const ledger = await connect(options);
      for (const id of forget) {
        await ledger.receivers.forget(id);
        warn(`Forgot ${id}`);
      }
      if (options.wait) {
        const delivery = await waitForReceivers(ledger, options);
        return print(options, delivery, ...deliveryLines(delivery));
      }
      const list = await ledger.receivers.list().catch(explainMissingRoute('receivers'));
      const feed = `The feed has ${counted(list.count, 'item')}`;
      print(
        options,
        list,
        ...(list.items.length > 0 ? [...receiverTable(list.items), feed] : [`${feed}, and ${NO_RECEIVERS}`]),
      );
    });
}
