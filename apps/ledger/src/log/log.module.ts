import { Module, type DynamicModule } from '@nestjs/common';
import { Stores } from '#storage';
import { CONFIG, type Config } from '../config/config.js';
import { LOGGER, type Logger } from '../config/logger.js';
import { Log } from './log.js';
import { Sequencer } from './sequencer.js';

/** What is opened before the application is, and closed after it. */
export interface Core {
  config: Config;
  logger: Logger;
  stores: Stores;
  log: Log;
  sequencer: Sequencer;
}

@Module({})
export class LogModule {
  static around({ config, logger, stores, log, sequencer }: Core): DynamicModule {
    const providers = [
      { provide: CONFIG, useValue: config },
      { provide: LOGGER, useValue: logger },
      { provide: Stores, useValue: stores },
      { provide: Log, useValue: log },
      { provide: Sequencer, useValue: sequencer },
    ];
    return { module: LogModule, global: true, providers, exports: providers };
  }
}
