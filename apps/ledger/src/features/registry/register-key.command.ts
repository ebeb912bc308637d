import { Command, CommandBus, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { LoggedRecord } from '#api';
import { verifySignature } from '#ed25519';
import { Refusal } from '#hacp';
import { checkVoucherSignature, type ParsedRegistration, type PersonalKeyRecord } from '#rules';
import { hasRole, requireRole, type Caller } from '#service';
import { requireReach } from '../../access/index.js';
import { Ledger, type Written } from '../../core/index.js';
import { Administer } from './administer.command.js';
import { Offboarded } from './offboarded.js';

/** Registers a key. A registrar's is always personal, and an admin's if it says so. */
export class RegisterKey extends Command<Written<LoggedRecord>> {
  constructor(
    readonly key: ParsedRegistration,
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(RegisterKey)
export class RegisterKeyHandler implements ICommandHandler<RegisterKey> {
  constructor(
    private readonly ledger: Ledger,
    private readonly commands: CommandBus,
    private readonly offboarded: Offboarded,
  ) {}

  async execute({ key, caller }: RegisterKey): Promise<Written<LoggedRecord>> {
    requireReach(caller, key.controller);
    await this.offboarded.refuse(key.controller);
    if (hasRole(caller, 'admin') && !key.personal) {
      if (key.voucher ?? key.recovery) throw malformed('voucher and recovery need personal: true');
      return this.commands.execute(new Administer({ kind: 'key', record: key }, caller.tokenId));
    }
    if (key.recovery) requireRole(caller, 'admin');
    const record = personalKeyOf(key);
    const id = record.voucher?.verificationMethod;
    if (id !== undefined) {
      const keys = await this.ledger.read(({ snapshot }) => snapshot.facts.keys([id]));
      await checkVoucherSignature(record, keys.get(id)?.state, verifySignature);
    }
    return this.commands.execute(new Administer({ kind: 'personal-key', record }, caller.tokenId));
  }
}

function personalKeyOf(key: ParsedRegistration): PersonalKeyRecord {
  const foreign = (['audiences', 'attestsFor', 'activatedAt'] as const).find((member) => member in key);
  if (foreign) throw malformed(`${foreign}: a personal key has none`);
  if (key.voucher && key.recovery) throw malformed('give a voucher or ask for recovery, not both');
  return { ...key, personal: true };
}

const malformed = (why: string): Refusal => new Refusal('MALFORMED_KEY', why);
