import { Module, type DynamicModule } from '@nestjs/common';
import { Core } from './core.js';

@Module({})
export class CoreModule {
  static around(core: Core): DynamicModule {
    return {
      module: CoreModule,
      global: true,
      providers: [{ provide: Core, useValue: core }],
      exports: [Core],
    };
  }
}
