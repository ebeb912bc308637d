import { Module, type DynamicModule } from '@nestjs/common';
import type { Logger } from 'pino';
import type { Me } from '#api';
import { LedgerClient } from '#client';
import type { Extractor } from '#extract';
import { Addresses, Collectors, LOGGER } from '#service';
import { EXTRACTOR } from './extractor.js';
import { Jobs } from './jobs.js';
import { OWN_TOKEN } from './ledger.js';
import { SETTINGS, type Settings } from './settings.js';
import { DATABASE, type Database } from './store/database.js';
import { Scrubber } from './store/scrubber.js';

/** What is opened before the application is, and closed after it. */
export interface Opened {
  settings: Settings;
  addresses: Addresses;
  logger: Logger;
  ledger: LedgerClient;
  me: Me;
  db: Database;
  jobs: Jobs;
  extractor: Extractor;
  collectors: Collectors;
}

/** Makes what was opened available to every module. */
@Module({})
export class CoreModule {
  static around(opened: Opened): DynamicModule {
    const { settings, addresses, logger, ledger, me, db, jobs, extractor, collectors } = opened;
    const providers = [
      { provide: SETTINGS, useValue: settings },
      { provide: Addresses, useValue: addresses },
      { provide: LOGGER, useValue: logger },
      { provide: LedgerClient, useValue: ledger },
      { provide: OWN_TOKEN, useValue: me },
      { provide: DATABASE, useValue: db },
      { provide: Jobs, useValue: jobs },
      { provide: EXTRACTOR, useValue: extractor },
      { provide: Collectors, useValue: collectors },
      Scrubber,
    ];
    return { module: CoreModule, global: true, providers, exports: providers };
  }
}
