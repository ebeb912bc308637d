import { Refusal } from '#hacp';
import type { ConfirmedView, Ledger } from '../../core/index.js';

const MAX_ATTEMPTS = 20;

/** Like `Ledger.read`, and it starts again if a record that it reads is erased meanwhile. */
export async function readDespiteErasures<T>(
  ledger: Ledger,
  answer: (view: ConfirmedView) => Promise<T>,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await ledger.read(answer);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 'ERASED') || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}
