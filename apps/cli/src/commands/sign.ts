import type { Command } from 'commander';
import { z } from 'zod';
import {
  speaksFor,
  signerOf,
  attestDecision,
  Attestation,
  Decision,
  checkAs,
  EXTENSION_TYPES,
  HACP_TYPES,
  isExtensionType,
  newHeader,
  parseAs,
  parseSignedRecord,
  proposeDecision,
  Refusal,
  signRecord,
  type Approval,
  type HacpRecord,
  type HacpType,
  type Unsigned,
} from '#hacp';
import { collect } from '../connect.js';
import { extensionDraft, withDigests } from '../extension-draft.js';
import { about, readJsonFile } from '../input.js';
import { loadIdentity, withKeyFile, type Identity, type KeyFileOptions } from '../key-file.js';
import { say, wrongCall } from '../output.js';

const Draft = z.looseObject({ type: z.enum([...HACP_TYPES, ...EXTENSION_TYPES]) });
const ApprovalFlags = Attestation.pick({ method: true, assuranceLevel: true });

interface Options extends KeyFileOptions {
  method: string;
  assurance: string;
  confirm?: string[];
  about?: string;
}

export function sign(program: Command): void {
  withKeyFile(program.command('sign'))
    .summary('sign a draft HACP object')
    .description(
      "Sign a draft HACP object, reservation, outcome or review, and print it as one line. It fills in the version, id, times, nonce and the signer's name.",
    )
    .argument('[file]', 'a JSON object with a type, or - for standard input', '-')
    .option('--method <method>', 'for a Decision: how it was attested', 'DIRECT_CONFIRMATION')
    .option('--assurance <level>', 'for a Decision: HACP_L0 to HACP_L3', 'HACP_L1')
    .option(
      '--confirm <path>',
      'for a Decision: the fieldSources path of an INFERRED value that you have checked (repeatable)',
      collect,
    )
    .option(
      '--about <file>',
      'for a Receipt, a reservation, an outcome or a review: the envelope or Receipt whose digests it needs',
    )
    .action(async (file: string, options: Options) => {
      const identity = await loadIdentity(options);
      const approval = parseAs(
        ApprovalFlags,
        { method: options.method, assuranceLevel: options.assurance },
        'WRONG_CALL',
      );
      const { proof, attestation, type, ...terms } = checkAs(
        Draft,
        await readJsonFile(file),
        'MALFORMED_RECORD',
      );
      if (options.about !== undefined && type !== 'receipt' && !isExtensionType(type))
        throw wrongCall(
          `--about is for a Receipt, a reservation, an outcome or a review, and the draft is a ${type}`,
        );
      const signed =
        type === 'decision'
          ? await makeDecision(terms, { ...approval, confirmed: options.confirm }, identity)
          : await signRecord(
              isExtensionType(type)
                ? await extensionDraft(type, terms, identity, options.about)
                : withDefaults(type, await withDigests(type, terms, options.about), identity),
              identity,
            );
      const record = about(file, () => parseSignedRecord(signed));
      // Only the ledger knows an organization's `attestsFor`, so the empty prefix stands in, and matches anyone.
      if (!speaksFor({ ...identity, attestsFor: [''] }, record)) {
        throw new Refusal(
          'SIGNER_NOT_AUTHORIZED',
          `the key is ${identity.controller}'s, and the record ${signerOf(record)}'s`,
        );
      }
      say(JSON.stringify(record));
    });
}

/** The draft's shape is checked once it is signed, by `attestDecision`. */
async function makeDecision(terms: object, approval: Approval, identity: Identity): Promise<Decision> {
  const principal = { id: identity.controller, type: 'HUMAN' };
  const proposal = proposeDecision({ principal, ...terms } as Parameters<typeof proposeDecision>[0]);
  const { fieldSources } = checkAs(Decision.pick({ fieldSources: true }), proposal, 'MALFORMED_RECORD');
  const stray = approval.confirmed?.find((path) => !fieldSources.some((source) => source.path === path));
  if (stray !== undefined)
    throw wrongCall(`--confirm ${stray}: the draft has no such path under fieldSources`);
  return attestDecision(proposal, approval, identity).catch((error: Refusal) => {
    if (error.code !== 'INFERRED_VALUE_NOT_CONFIRMED') throw error;
    throw new Refusal(error.code, `${error.message}. Check each value, and pass its path with --confirm`);
  });
}

function withDefaults(
  type: Exclude<HacpType, 'decision'>,
  terms: object,
  { controller }: Identity,
): Unsigned<Exclude<HacpRecord, Decision>> {
  const [now, nonce] = [new Date().toISOString(), crypto.randomUUID()];
  const defaults = {
    mandate: { issuer: controller, constraints: {}, maxDelegationDepth: 0, validFrom: now, nonce },
    'action-envelope': { agent: controller, nonce, createdAt: now },
    receipt: { verifier: controller, reasonCodes: [], evaluatedAt: now },
    revocation: { issuer: controller, effectiveAt: now, createdAt: now },
  };
  return { ...newHeader(type), ...defaults[type], ...terms } as Unsigned<Exclude<HacpRecord, Decision>>;
}
