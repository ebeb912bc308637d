import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { CommandBus, CqrsModule, EventBus, QueryBus } from '@nestjs/cqrs';
import { contentOf } from '#rules';
import { createLogger, Problems, ProblemsModule } from '#service';
import { Stores } from '#storage';
import { loadConfig } from '../../apps/ledger/src/config/config.js';
import { StateCipher } from '../../apps/ledger/src/config/kms/index.js';
import { newToken } from '../../apps/ledger/src/config/secrets.js';
import { CoreModule } from '../../apps/ledger/src/core.module.js';
import { openCore, submissionOf } from '../../apps/ledger/src/core/index.js';
import { story } from './cast.js';
import { atEnd, tempDir } from './processes.js';

export const OPERATOR = { tokenId: 'admin', roles: ['admin'] };
export const readerFor = ({ id }) => ({ tokenId: 'reader', roles: ['reader'], parties: [id] });

/** Some feature modules on a real core, with no HTTP. The log begins with the keys and the chain of `cast`. */
export async function openFeatures(...modules) {
  const config = loadConfig({ LEDGER_DATA_DIR: tempDir(), LEDGER_WORKERS: '1' });
  const [logger, stores] = [createLogger('silent'), await Stores.open(config)];
  const core = await openCore(stores, config);
  const around = [
    CoreModule.around({
      config,
      logger,
      state: stores.state,
      core,
      cipher: new StateCipher(),
      adminToken: newToken(),
    }),
    ProblemsModule.around(new Problems(logger)),
  ];
  const root = function Features() {};
  Module({ imports: [CqrsModule.forRoot(), ...around, ...modules] })(root);
  const app = await NestFactory.createApplicationContext(root, { logger: false, abortOnError: false });
  atEnd(async () => {
    await app.close();
    await core.stop();
    await stores.close();
  });

  const events = [];
  app.get(EventBus).subscribe((event) => events.push(event));
  async function given(...items) {
    for (const item of items) {
      const appended = await core.ledger.append(submissionOf(item.kind ? item : contentOf(item), 'test'));
      expect(appended.leaf).toBeDefined();
    }
  }
  const cast = await story();
  await given(...cast.parties.map(({ key }) => ({ kind: 'key', record: key })), ...cast.chain);
  return {
    app,
    cast,
    events,
    given,
    command: (command) => app.get(CommandBus).execute(command),
    query: (query) => app.get(QueryBus).execute(query),
  };
}

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** Values as a request's lines. */
export async function* asLines(values) {
  yield values.map((value, i) => ({ number: i + 1, bytes: bytesOf(value) }));
}

export const bytesOf = (value) => Buffer.from(JSON.stringify(value));
