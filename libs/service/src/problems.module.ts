import { Module, type DynamicModule } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { ProblemFilter, Problems } from './problem.js';

@Module({})
export class ProblemsModule {
  static around(problems: Problems): DynamicModule {
    const providers = [
      { provide: Problems, useValue: problems },
      { provide: APP_FILTER, useValue: new ProblemFilter(problems) },
    ];
    return { module: ProblemsModule, global: true, providers, exports: [Problems] };
  }
}
