import { join } from 'node:path';
import { keyPair } from '#key-pair';
import { counted } from '#plural';
import { saveBundle } from '../commands/export.js';
import { verdictOf } from '../report-text.js';
import { IN_PARALLEL } from '../signature-pool.js';
import { verifyFile } from '../verify-file.js';
import { QUARTER_BUNDLE } from './audit.js';
import { ALICE, type Running } from './servers.js';
import { step, type Step } from './step.js';

/** Everything here is checked with the key that was pinned at the start. */
export async function* yearsLater(running: Running, decisionId: string): AsyncGenerator<Step> {
  const { ledger, config, folder, verifierKey } = running;
  const { finishKeyRotation, rotateKey } = await import('#ledger');
  await rotateKey(config, keyPair());
  await finishKeyRotation(config);
  const { entries } = await ledger.erasures.erase({
    principal: ALICE,
    reason: 'The retention period has ended.',
  });

  const wholeLog = join(folder, 'whole-log.ndjson');
  await saveBundle(ledger, {}, wholeLog);
  const verdictOn = async (file: string) => verdictOf(await verifyFile(file, verifierKey, IN_PARALLEL));
  yield step(
    `Years later the ledger has a new key, and Alice's ${counted(entries, 'record')} are erased. Every proof still holds.`,
    `Her Decision: ${(await ledger.status(decisionId)).status}`,
    `The auditor's old bundle: ${await verdictOn(join(folder, QUARTER_BUNDLE))}`,
    `The whole log, with the old key as the pin: ${await verdictOn(wholeLog)}`,
  );
}
