import { Command, CommandBus, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { LoggedRotation } from '#api';
import { verifySignature } from '#ed25519';
import { quote, Refusal } from '#hacp';
import { checkRotationSignatures, successorOf } from '#kinds';
import { checkVoucherSignature, parseKeyRegistration, type KeyRotation, type KeyState } from '#rules';
import { Ledger, type Written } from '../../core/index.js';
import { Administer } from './administer.command.js';
import { Offboarded } from './offboarded.js';

/** Registers a key's successor and retires the key, on the word of the key itself. */
export class RotateKey extends Command<Written<LoggedRotation>> {
  constructor(
    readonly rotation: KeyRotation,
    readonly submitter: string,
  ) {
    super();
  }
}

@CommandHandler(RotateKey)
export class RotateKeyHandler implements ICommandHandler<RotateKey> {
  constructor(
    private readonly ledger: Ledger,
    private readonly commands: CommandBus,
    private readonly offboarded: Offboarded,
  ) {}

  async execute({ rotation, submitter }: RotateKey): Promise<Written<LoggedRotation>> {
    const { origin, successor, voucher, overlapSeconds } = rotation;
    if (origin !== this.ledger.record.origin)
      throw new Refusal('BAD_BODY', `origin: the rotation is signed for another ledger, ${quote(origin)}`);
    // This refuses a weak key.
    parseKeyRegistration(successor);
    const predecessor = await this.key(voucher.verificationMethod);
    await checkRotationSignatures(rotation, predecessor, verifySignature);
    await this.offboarded.refuse(predecessor.controller);
    await this.refuseTakenId(successor.verificationMethod, predecessor);
    const content = successorOf(predecessor, rotation);
    if (content.kind === 'personal-key')
      await checkVoucherSignature(content.record, predecessor, verifySignature);

    const { created, answer } = await this.commands.execute(
      new Administer(content, submitter, { overlapMs: overlapSeconds * 1000 }),
    );
    // A repeat succeeds whatever has happened since, and its sender must not go on to use a key that has ended.
    const [old, next] = [
      await this.key(predecessor.verificationMethod),
      await this.key(successor.verificationMethod),
    ];
    if (next.compromisedSince)
      throw new Refusal('KEY_COMPROMISED', `the successor ${quote(next.verificationMethod)} is compromised`);
    return { created, answer: { ...answer, retiredAt: old.retiredAt as string } };
  }

  /** The sequencer would take a personal key that is registered already for a repeat, whoever vouched for it. */
  private async refuseTakenId(id: string, predecessor: KeyState): Promise<void> {
    const taken = await this.find(id);
    if (taken && taken.vouchedBy !== predecessor.verificationMethod)
      throw new Refusal(
        'KEY_CONFLICT',
        `${quote(id)} is registered already, and a successor must be a new key`,
      );
  }

  private async find(id: string): Promise<KeyState | undefined> {
    return (await this.ledger.read(({ snapshot }) => snapshot.facts.keys([id]))).get(id)?.state;
  }

  private async key(id: string): Promise<KeyState> {
    const key = await this.find(id);
    if (!key) throw new Refusal('UNKNOWN_KEY', `the key ${quote(id)} is not registered`);
    return key;
  }
}
