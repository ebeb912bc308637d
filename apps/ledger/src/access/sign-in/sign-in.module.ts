import { Module } from '@nestjs/common';
import type { Logger } from 'pino';
import { LOGGER } from '#service';
import type { State } from '#storage';
import { CONFIG, type Config } from '../../config/config.js';
import { StateCipher } from '../../config/kms/index.js';
import { STATE } from '../../config/state.js';
import { Blocks } from './blocks.js';
import { Pseudonyms } from './pseudonyms.js';
import { SIGN_IN, signInInfoOf, type OptionalSignIn } from './settings.js';
import { SignInController } from './sign-in.controller.js';

/** A ledger without sign-in does not load its libraries, and so starts no later for it. */
async function openSignIn(
  config: Config,
  state: State,
  cipher: StateCipher,
  blocks: Blocks,
  logger: Logger,
): Promise<OptionalSignIn> {
  const info = signInInfoOf(config);
  if (!info) return null;
  const { SignIn } = await import('./sign-in.js');
  const { loadMapping } = await import('./mapping-file.js');
  const mapping = config.oidcMapping === undefined ? { rules: [] } : loadMapping(config.oidcMapping);
  return new SignIn(info, mapping, await Pseudonyms.open(state, cipher), blocks, logger);
}

@Module({
  controllers: [SignInController],
  providers: [
    Blocks,
    { provide: SIGN_IN, inject: [CONFIG, STATE, StateCipher, Blocks, LOGGER], useFactory: openSignIn },
  ],
  exports: [SIGN_IN, Blocks],
})
export class SignInModule {}
