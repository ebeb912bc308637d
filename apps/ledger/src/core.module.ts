import { Module, type DynamicModule } from '@nestjs/common';
import { EventBus } from '@nestjs/cqrs';
import type { Logger } from 'pino';
import { LOGGER } from '#service';
import type { State } from '#storage';
import { CONFIG, type Config } from './config/config.js';
import { StateCipher } from './config/kms/index.js';
import { ADMIN_TOKEN } from './config/secrets.js';
import { STATE } from './config/state.js';
import { Diagnostics, Ledger, LogAdvanced, type Core } from './core/index.js';

/** What is opened before the application is, and closed after it. */
export interface Opened {
  config: Config;
  logger: Logger;
  state: State;
  core: Core;
  cipher: StateCipher;
  adminToken: string;
}

/** Makes the core available to every module, and announces each new checkpoint on the event bus. */
@Module({})
export class CoreModule {
  static around({ config, logger, state, core, cipher, adminToken }: Opened): DynamicModule {
    const providers = [
      { provide: CONFIG, useValue: config },
      { provide: LOGGER, useValue: logger },
      { provide: STATE, useValue: state },
      { provide: StateCipher, useValue: cipher },
      { provide: ADMIN_TOKEN, useValue: adminToken },
      { provide: Ledger, useValue: core.ledger },
      { provide: Diagnostics, useValue: core.diagnostics },
    ];
    const announcer = {
      provide: Symbol('announcer'),
      inject: [EventBus],
      useFactory: (events: EventBus) =>
        core.onAdvance(({ size, feedCount }) => void events.publish(new LogAdvanced(size, feedCount))),
    };
    return { module: CoreModule, global: true, providers: [...providers, announcer], exports: providers };
  }
}
