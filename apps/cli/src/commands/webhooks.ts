import type { Command } from 'commander';
import {
  Decimal,
  WebhookEvent,
  WebhookReplay,
  WebhookRequest,
  WebhookRotation,
  type Webhook,
  type WebhookAttempt,
  type WebhookAttempts,
  type WebhooksClient,
} from '#client';
import { parseAs } from '#hacp';
import { counted } from '#plural';
import { clientCommand, collect, connect, type ConnectOptions } from '../connect.js';
import { EXIT, print, table, warn, wrongCall } from '../output.js';

export function webhooks(program: Command): void {
  const group = program.command('webhooks').description('send findings and revocations to an HTTP endpoint');

  clientCommand(group, 'create <endpoint-url>')
    .description('create a webhook and print its secret, this once')
    .requiredOption(
      '--event <event>',
      `${WebhookEvent.options.join(', ')} (repeatable, or with commas)`,
      collect,
    )
    .action(async (url: string, options: ConnectOptions & { event: string[] }) => {
      const events = options.event.flatMap((some) => some.split(',')).map((event) => event.trim());
      const request = parseAs(WebhookRequest, { url, events }, 'WRONG_CALL');
      const created = await (await clientOf(options)).create(request);
      if (!options.json) warn(`Created ${created.id}. The secret is not shown again.`);
      print(options, created, created.secret);
    });

  clientCommand(group, 'list')
    .description('list the webhooks')
    .action(async (options: ConnectOptions) => {
      const items = await (await clientOf(options)).list();
      const rows = items.map((each) => [
        each.id,
        each.state,
        each.events.join(),
        lagOf(each),
        each.url,
        each.reason ?? '',
      ]);
      print(options, { items }, ...table([['ID', 'STATE', 'EVENTS', 'LAG', 'URL', 'REASON'], ...rows]));
    });

  for (const [name, description] of [
    ['show', "show a webhook's state and lag"],
    ['enable', 'go on where delivery stopped, and try every failed event again now'],
    ['disable', 'stop delivery; events wait until it is enabled'],
    ['discard', 'drop the events that are retrying or abandoned; a replay brings them back'],
  ] as const) {
    clientCommand(group, `${name} <id>`)
      .description(description)
      .action(async (id: string, options: ConnectOptions) =>
        show(options, await (await clientOf(options))[name](id)),
      );
  }

  clientCommand(group, 'test <id>')
    .description('send a test event, and exit 1 unless the endpoint takes it')
    .action(async (id: string, options: ConnectOptions) => {
      const attempt = await (await clientOf(options)).test(id);
      print(options, attempt, `${resultOf(attempt)}, after ${attempt.durationMs} ms`);
      if (attempt.error !== undefined) process.exitCode = EXIT.failed;
    });

  clientCommand(group, 'attempts <id>')
    .description('list the latest attempts, and the events that have failed')
    .action(async (id: string, options: ConnectOptions) => {
      const attempts = await (await clientOf(options)).attempts(id);
      print(options, attempts, ...attemptLines(attempts));
    });

  clientCommand(group, 'replay <id>')
    .description('send the events again, from an entry of the log or from a time')
    .option('--from-index <n>', 'the first entry; 0 for the whole log')
    .option('--from <time>', 'or the first time of recording')
    .action(async (id: string, options: ConnectOptions & { fromIndex?: string; from?: string }) => {
      if ((options.fromIndex === undefined) === (options.from === undefined))
        throw wrongCall('give either --from-index or --from');
      const from = { fromIndex: numberOf('--from-index', options.fromIndex), fromTime: options.from };
      const request = parseAs(WebhookReplay, from, 'WRONG_CALL');
      const webhook = await (await clientOf(options)).replay(id, request);
      if (webhook.state === 'disabled')
        warn('The webhook is disabled. The replay begins once it is enabled.');
      else warn('The replay has begun. The lag shows how much of it is left.');
      show(options, webhook);
    });

  clientCommand(group, 'rotate <id>')
    .description('make a new secret and print it, this once')
    .option('--overlap <seconds>', 'for how long the old secret signs too (default: 86400)')
    .action(async (id: string, options: ConnectOptions & { overlap?: string }) => {
      const overlapSeconds = numberOf('--overlap', options.overlap);
      const request = parseAs(WebhookRotation, { overlapSeconds }, 'WRONG_CALL');
      const rotated = await (await clientOf(options)).rotate(id, request);
      const old = rotated.oldSecretsUntil ? `signs too until ${rotated.oldSecretsUntil}` : 'signs no more';
      if (!options.json) warn(`The old secret ${old}. The new one is not shown again.`);
      print(options, rotated, rotated.secret);
    });

  clientCommand(group, 'delete <id>')
    .description('delete a webhook, and whatever it has not been sent')
    .action(async (id: string, options: ConnectOptions) => {
      await (await clientOf(options)).delete(id);
      print(options, { id, deleted: true }, `Deleted ${id}`);
    });
}

const clientOf = async (options: ConnectOptions): Promise<WebhooksClient> =>
  (await connect(options)).webhooks;

function numberOf(flag: string, text?: string): number | undefined {
  const { success, data } = Decimal.optional().safeParse(text);
  if (!success) throw wrongCall(`${flag} takes a whole number`);
  return data;
}

function show(options: ConnectOptions, webhook: Webhook): void {
  const { state, reason, disabledAt, oldSecretsUntil } = webhook;
  const rows = [
    ['id', webhook.id],
    ['url', webhook.url],
    ['events', webhook.events.join(', ')],
    ['state', `${state}${disabledAt ? ` since ${disabledAt}` : ''}${reason ? `: ${reason}` : ''}`],
    ['lag', lagOf(webhook)],
    ['attempts', `${webhook.delivered} delivered, ${webhook.failures} failed`],
    ['failed events', `${webhook.retrying} retrying, ${webhook.abandoned} abandoned`],
    ...(oldSecretsUntil ? [['old secret', `signs until ${oldSecretsUntil}`]] : []),
  ];
  print(options, webhook, ...table(rows));
}

const lagOf = ({ lagEntries, lagSeconds }: Webhook): string =>
  lagEntries === 0 ? 'none' : `${counted(lagEntries, 'entry', 'entries')}, ${lagSeconds} s`;

const resultOf = ({ status, error }: WebhookAttempt): string =>
  error === undefined ? `delivered: HTTP ${status}` : `FAILED: ${error}`;

function attemptLines({ items, undelivered }: WebhookAttempts): string[] {
  const made = items.map((each) => [
    each.at,
    each.eventId,
    each.type,
    `${each.index}`,
    `${each.durationMs}`,
    resultOf(each),
  ]);
  const waiting = undelivered.map((each) => [
    each.nextAttemptAt ?? 'abandoned',
    each.eventId,
    each.type,
    `${each.index}`,
    each.error,
  ]);
  return [
    ...table([['TIME', 'EVENT', 'TYPE', 'INDEX', 'MS', 'RESULT'], ...made]),
    ...(waiting.length > 0
      ? ['', ...table([['NEXT ATTEMPT', 'EVENT', 'TYPE', 'INDEX', 'LAST ERROR'], ...waiting])]
      : []),
  ];
}
